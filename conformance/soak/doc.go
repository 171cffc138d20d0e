// Package soak runs a mixed load against the real binary for a long time. It fails if a confirmed
// message is lost, or if the broker's memory, goroutines, descriptors or disk use keep growing.
//
//	go test -tags soak -v -timeout 0 ./conformance/soak -duration 20m
//
// It needs Linux, for the broker's resident memory and descriptors.
package soak
