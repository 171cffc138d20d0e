package topology

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/warrenmq/warren/frame"
)

// hashInput says what a consistent-hash exchange hashes: a header, a property or else the routing key.
type hashInput struct {
	byHeader, byProperty bool
	header               string
	property             frame.Property
}

func parseHashInput(args frame.Table) (hashInput, *frame.Error) {
	header, property := args.Get("hash-header"), args.Get("hash-property")
	in := hashInput{byHeader: header.Present(), byProperty: property.Present(), header: string(header.Data)}
	switch name := string(property.Data); {
	case !in.byProperty:
	case in.byHeader:
		return in, frame.Errorf(frame.PreconditionFailed, "hash-header and hash-property are mutually exclusive")
	case name == "correlation_id":
		in.property = frame.CorrelationID
	case name == "message_id":
		in.property = frame.MessageID
	case name == "timestamp":
		in.property = frame.Timestamp
	default:
		return in, frame.Errorf(frame.PreconditionFailed, "Unsupported property: %s", name)
	}
	return in, nil
}

func (in *hashInput) of(key []byte, props frame.Properties) []byte {
	switch {
	case in.byHeader:
		return props.Headers().Get(in.header).Data
	case in.byProperty:
		return props.Get(in.property)
	}
	return key
}

func parseWeight(key string) (float64, *frame.Error) {
	weight, err := strconv.Atoi(key)
	switch {
	case key == "":
		return 0, frame.Errorf(frame.PreconditionFailed, "The binding key must be an integer: <<>>")
	case err != nil:
		return 0, frame.Errorf(frame.PreconditionFailed, `The binding key must be an integer: <<"%s">>`, key)
	case weight < 1:
		return 0, frame.Errorf(frame.PreconditionFailed, "The binding key must be greater than 0")
	}
	return float64(weight), nil
}

// pick chooses a binding by weighted rendezvous hashing: each destination draws a number from the
// input, and the best draw wins. So adding or removing one moves only its own share of the inputs,
// and the choice does not depend on the order in which bindings were made.
func (x *Exchange) pick(input []byte) (winner *Binding) {
	var pair [16]byte
	binary.LittleEndian.PutUint64(pair[:], xxhash.Sum64(input))
	best := math.Inf(-1)
	for set := range x.byKey.Values() {
		// Bindings of one key have one weight, so only the highest draw needs a logarithm.
		var top *Binding
		var topDraw uint64
		for b := range set.Values() {
			binary.LittleEndian.PutUint64(pair[8:], xxhash.Sum64String(b.Destination.Name))
			if draw := xxhash.Sum64(pair[:]); draw >= topDraw {
				top, topDraw = b, draw
			}
		}
		if score := math.Log(float64(topDraw)/math.MaxUint64) / top.weight; score >= best {
			winner, best = top, score
		}
	}
	return winner
}
