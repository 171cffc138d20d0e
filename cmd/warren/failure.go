package main

import (
	"regexp"
	"strings"

	"github.com/warrenmq/warren/bench/report"
)

// safeError words its cause for a terminal or a log: without control characters, and without
// the password of a URL, which an error quotes if the URL was given in another argument's place.
type safeError struct{ cause error }

func (e safeError) Error() string {
	text := regexp.MustCompile(`(://[^\s:/]*):\S*@`).ReplaceAllString(e.cause.Error(), "$1:***@")
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = report.Printable(line)
	}
	return strings.Join(lines, "\n")
}

// Unwrap lets kong choose the exit status.
func (e safeError) Unwrap() error { return e.cause }
