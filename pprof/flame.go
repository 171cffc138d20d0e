package pprof

import (
	"cmp"
	"slices"
)

// flameResolution leaves out frames under 0.2% of the whole, which would be too narrow to see.
const flameResolution = 500

// Flame is a function as reached by one chain of calls, with its callees in order of name.
type Flame struct {
	Name     string   `json:"name"`
	Amount   int64    `json:"ns"`
	Children []*Flame `json:"children,omitempty"`
}

func (f *Flame) add(stack []string, amount int64) {
	f.Amount += amount
	for _, name := range stack {
		i, found := slices.BinarySearchFunc(f.Children, name, func(child *Flame, name string) int { return cmp.Compare(child.Name, name) })
		if !found {
			f.Children = slices.Insert(f.Children, i, &Flame{Name: name})
		}
		f = f.Children[i]
		f.Amount += amount
	}
}

func (f *Flame) prune(least int64) {
	f.Children = slices.DeleteFunc(f.Children, func(child *Flame) bool { return child.Amount < least })
	for _, child := range f.Children {
		child.prune(least)
	}
}
