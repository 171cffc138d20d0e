package topology

import (
	"fmt"

	"github.com/warrenmq/warren/frame"
)

// checkSame refuses a redeclare in which a property differs.
func checkSame[T ~string | ~bool](r Resource, name string, received, current T) *frame.Error {
	if received == current {
		return nil
	}
	return inequivalent(r, name, fmt.Sprintf("'%v'", received), fmt.Sprintf("'%v'", current))
}

// checkSameArgument refuses a redeclare in which an argument differs. Absent differs from every value.
func checkSameArgument(r Resource, name string, received, current frame.Value) *frame.Error {
	describe := func(v frame.Value) string {
		switch {
		case !v.Present():
			return "none"
		case received.Present() && current.Present():
			return fmt.Sprintf("'%s'", v)
		}
		return fmt.Sprintf("the value '%s' of type '%s'", v, v.Kind)
	}
	if received.Equal(current) {
		return nil
	}
	return inequivalent(r, name, describe(received), describe(current))
}

func inequivalent(r Resource, name, received, current string) *frame.Error {
	return frame.Errorf(frame.PreconditionFailed,
		"inequivalent arg '%s' for %s: received %s but current is %s", name, r, received, current)
}
