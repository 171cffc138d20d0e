package topology

import (
	"fmt"
	"regexp"
	"time"

	"github.com/dlclark/regexp2/v2"
)

const (
	maxPatternSize = 64 << 10
	// matchTimeout ends a match that backtracks without end. It then counts as no match.
	matchTimeout = 10 * time.Millisecond
)

// Pattern is an unanchored regular expression, of the kind that RabbitMQ takes. Nearly all run in
// linear time; only one that needs lookaround or backreferences gets the backtracking engine.
type Pattern struct {
	everything   bool
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
}

// CompilePattern compiles a pattern.
func CompilePattern(text string) (*Pattern, error) {
	if len(text) > maxPatternSize {
		return nil, fmt.Errorf("it is longer than %d bytes", maxPatternSize)
	}
	if text == ".*" || text == "^.*" || text == "" {
		return &Pattern{everything: true}, nil
	}
	if linear, err := regexp.Compile(text); err == nil {
		return &Pattern{linear: linear}, nil
	}
	backtracking, err := regexp2.Compile(text)
	if err != nil {
		return nil, err
	}
	backtracking.MatchTimeout = matchTimeout
	return &Pattern{backtracking: backtracking}, nil
}

// Matches reports whether any part of s matches. A nil Pattern matches nothing.
func (p *Pattern) Matches(s string) bool {
	switch {
	case p == nil || p.everything:
		return p != nil
	case p.linear != nil:
		return p.linear.MatchString(s)
	}
	matched, err := p.backtracking.MatchString(s)
	return matched && err == nil
}

// matchesBytes allocates only for the backtracking engine.
func (p *Pattern) matchesBytes(b []byte) bool {
	if p != nil && p.linear != nil {
		return p.linear.Match(b)
	}
	return p.Matches(string(b))
}
