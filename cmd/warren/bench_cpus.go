package main

// cpuSplit is the CPUs of a child broker and those of the generator. Both are empty if they share.
type cpuSplit struct {
	Broker    []int `json:"broker"`
	Generator []int `json:"generator"`
}

// threads returns how many threads should drive the load, or 0 for the default.
func (s cpuSplit) threads() int { return len(s.Generator) }
