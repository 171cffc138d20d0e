package differential

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"
)

// role is one of the two brokers.
type role int

const (
	subject role = iota // under test
	peer                // taken to be right
)

func (r role) String() string { return [...]string{"subject", "peer"}[r] }

// both holds one value for each role.
type both[T any] [2]T

// step is an operation and what came of it.
type step struct {
	operation command
	outcomes  both[outcome]
}

func (s step) differs() bool {
	return !slices.Equal(s.outcomes[subject].lines(), s.outcomes[peer].lines())
}

// only returns the lines of r's outcome that are left once both outcomes lose their common start and end.
func (s step) only(r role) []string {
	own, other := s.outcomes[r].lines(), s.outcomes[1-r].lines()
	for len(own) > 0 && len(other) > 0 && own[0] == other[0] {
		own, other = own[1:], other[1:]
	}
	for len(own) > 0 && len(other) > 0 && own[len(own)-1] == other[len(other)-1] {
		own, other = own[:len(own)-1], other[:len(other)-1]
	}
	return own
}

// script yields operations. The model is brought up to date before each.
type script func(*model) iter.Seq[command]

// play runs a script on both brokers in lockstep, up to and including the first step that differs.
func play(urls both[string], patience time.Duration, operations script) (steps []step, err error) {
	var sides both[*side]
	for r, url := range urls {
		if sides[r], err = newSide(url); err != nil {
			return nil, err
		}
		defer func() { err = errors.Join(err, sides[r].close()) }()
	}

	var m model
	for operation := range operations(&m) {
		m.expect(operation)
		s := step{operation: operation}
		err := concurrently(func(r role) error { return sides[r].perform(operation, m.isAnswered(operation)) })
		for deadline := time.Now().Add(patience); err == nil; {
			err = concurrently(func(r role) (err error) {
				s.outcomes[r], err = sides[r].settle(m.queues)
				return err
			})
			if !s.differs() || time.Now().After(deadline) {
				break
			}
		}
		if err != nil {
			return steps, fmt.Errorf("%v: %w", operation, err)
		}
		if steps = append(steps, s); s.differs() {
			break
		}
		m.learn(operation, s.outcomes[peer])
	}
	return steps, nil
}

func concurrently(do func(role) error) error {
	var errs both[error]
	var group sync.WaitGroup
	for _, r := range []role{subject, peer} {
		group.Go(func() {
			if err := do(r); err != nil {
				errs[r] = fmt.Errorf("%v: %w", r, err)
			}
		})
	}
	group.Wait()
	return errors.Join(errs[:]...)
}
