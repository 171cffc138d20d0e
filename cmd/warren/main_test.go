package main

import (
	"strings"
	"testing"

	"github.com/alecthomas/kong"
)

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	var check func(*kong.Node)
	check = func(command *kong.Node) {
		_, examples, found := strings.Cut(command.Help+command.Detail, "Examples:\n\n")
		if !found {
			t.Errorf("%s has no examples", command.FullPath())
		}
		for line := range strings.Lines(examples) {
			line, _, _ = strings.Cut(line, " < ")
			for part := range strings.SplitSeq(line, " | ") {
				if _, err := newParser(t.Context()).Parse(strings.Fields(part)[1:]); err != nil {
					t.Errorf("%s: %v", part, err)
				}
			}
		}
		for _, child := range command.Children {
			check(child)
		}
	}
	check(newParser(t.Context()).Model.Node)
}
