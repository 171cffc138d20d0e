package topology

import (
	"fmt"
	"math"
	"slices"

	"github.com/warrenmq/warren/frame"
)

// Each function here returns why a value is invalid, in RabbitMQ's words, or "".

func checkKind(v frame.Value, want frame.Kind) string {
	if v.Kind != want {
		return fmt.Sprintf("{unacceptable_type,%s}", v.Kind)
	}
	return ""
}

// NotAnInteger returns the reason for refusing v where an integer is expected.
func NotAnInteger(v frame.Value) string { return fmt.Sprintf(`"expected integer, got %s"`, v.Kind) }

func integer(lowest, highest int64, tooHigh string) func(frame.Value) string {
	return func(v frame.Value) string {
		switch n, ok := v.Int(); {
		case !ok:
			return NotAnInteger(v)
		case n < 0:
			return fmt.Sprintf("{value_negative,%d}", n)
		case n < lowest:
			return "{value_zero,0}"
		case n > highest:
			return fmt.Sprintf(tooHigh, n)
		}
		return ""
	}
}

// text returns why v is not a valid string: its kind, or else the given reason.
func text(v frame.Value, valid bool, reason string) string {
	if wrong := checkKind(v, frame.KindString); wrong != "" || valid {
		return wrong
	}
	return reason
}

func oneOf(reason string, values ...string) func(frame.Value) string {
	return func(v frame.Value) string { return text(v, slices.Contains(values, string(v.Data)), reason) }
}

// routingKey refuses what could never be delivered, since a delivery has it as a short string.
func routingKey(v frame.Value) string {
	return text(v, len(v.Data) <= math.MaxUint8, `"longer than 255 bytes"`)
}

func overflow(v frame.Value) string {
	return oneOf("invalid_overflow", string(DropHead), string(RejectPublish), string(RejectPublishDLX))(v)
}

func deadLetterStrategy(v frame.Value) string {
	return oneOf("invalid_dlx_strategy", "at-most-once", "at-least-once")(v)
}

func queueMode(v frame.Value) string {
	return oneOf(fmt.Sprintf(`"unsupported queue mode '%s'"`, v), "default", "lazy")(v)
}

func queueVersion(v frame.Value) string {
	const unsupported = `"unsupported queue version '%d'"`
	if n, ok := v.Int(); ok && n == 0 {
		return fmt.Sprintf(unsupported, n)
	}
	return integer(1, 2, unsupported)(v)
}

func leaderLocator(v frame.Value) string {
	return text(v, parseLocator(string(v.Data)) != ByName, "invalid_queue_locator_arg")
}

func checkQueueType(v frame.Value) string {
	switch {
	case !v.Present():
		return ""
	case QueueType(v.Data) == stream:
		return `"Warren does not support stream queues; use classic or quorum"`
	}
	return oneOf(fmt.Sprintf(`"unsupported queue type '%s'"`, v), string(Classic), string(Quorum))(v)
}
