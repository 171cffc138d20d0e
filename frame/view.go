package frame

import "encoding/binary"

// This file reads and writes, without allocating, the methods that occur once per message.
// Each Parse function takes a method frame's whole payload and trusts its id.

// Route is an exchange name and a routing key, as the two short strings that lie side by side
// in a publish, a delivery, a get-ok and a return.
type Route []byte

// AppendRoute appends a Route to b.
func AppendRoute[E, K ~string | ~[]byte](b []byte, exchange E, key K) Route {
	return AppendShortString(AppendShortString(b, exchange), key)
}

// Exchange returns the exchange name.
func (r Route) Exchange() []byte { return r[1 : 1+int(r[0])] }

// Key returns the routing key.
func (r Route) Key() []byte { return r[2+int(r[0]):] }

// routeSize returns the size of the Route that starts b, which may be more than b holds.
func routeSize(b []byte) int {
	if len(b) == 0 || len(b) < 2+int(b[0]) {
		return len(b) + 1
	}
	return 2 + int(b[0]) + int(b[1+int(b[0])])
}

// PublishFlags are the bits of basic.publish.
type PublishFlags uint8

// The publish flags.
const (
	Mandatory PublishFlags = 1 << iota
	Immediate
)

// ParsePublish reads basic.publish.
func ParsePublish(payload []byte) (_ Route, _ PublishFlags, ok bool) {
	const start = 6
	end := len(payload) - 1
	if end < start || routeSize(payload[start:]) != end-start {
		return nil, 0, false
	}
	return payload[start:end], PublishFlags(payload[end]), true
}

// ParseDeliver reads the delivery tag and the redelivered flag of basic.deliver.
func ParseDeliver(payload []byte) (tag uint64, redelivered, ok bool) {
	if len(payload) < 5 || len(payload) < 14+int(payload[4]) {
		return 0, false, false
	}
	rest := payload[5+int(payload[4]):]
	return binary.BigEndian.Uint64(rest), rest[8]&1 != 0, true
}

// ParseGet reads basic.get.
func ParseGet(payload []byte) (queue []byte, noAck, ok bool) {
	if len(payload) < 8 || len(payload) != 8+int(payload[6]) {
		return nil, false, false
	}
	end := len(payload) - 1
	return payload[7:end], payload[end]&1 != 0, true
}

// Ack is basic.ack, basic.nack or basic.reject.
type Ack struct {
	Tag               uint64
	Multiple, Requeue bool
}

// AckSize is the size of a frame that holds an Ack.
const AckSize = Overhead + 13

// ParseAck reads basic.ack, basic.nack or basic.reject.
func ParseAck(payload []byte) (_ Ack, ok bool) {
	if len(payload) != AckSize-Overhead {
		return Ack{}, false
	}
	tag, bits := binary.BigEndian.Uint64(payload[4:]), payload[12]
	if PeekID(payload) == IDBasicReject {
		bits <<= 1
	}
	return Ack{tag, bits&1 != 0, bits&2 != 0}, true
}

// AppendAck appends a whole frame of IDBasicAck, or of IDBasicNack without requeue.
func AppendAck(b []byte, channel uint16, id MethodID, tag uint64, multiple bool) []byte {
	b = AppendPrefix(b, TypeMethod, channel, AckSize-Overhead)
	b = binary.BigEndian.AppendUint32(b, uint32(id))
	b = binary.BigEndian.AppendUint64(b, tag)
	return append(b, bit(multiple), End)
}

// MaxContentMethodSize bounds the frames of AppendDeliver, AppendGetOk and AppendReturn, less their Route.
const MaxContentMethodSize = Overhead + 4 + 256 + 9

// AppendDeliver appends a whole basic.deliver frame.
func AppendDeliver(b []byte, channel uint16, consumer string, tag uint64, redelivered bool, route Route) []byte {
	b = AppendPrefix(b, TypeMethod, channel, 14+len(consumer)+len(route))
	b = binary.BigEndian.AppendUint32(b, uint32(IDBasicDeliver))
	b = AppendShortString(b, consumer)
	b = append(binary.BigEndian.AppendUint64(b, tag), bit(redelivered))
	return append(append(b, route...), End)
}

// AppendGetOk appends a whole basic.get-ok frame.
func AppendGetOk(b []byte, channel uint16, tag uint64, redelivered bool, route Route, messages uint32) []byte {
	b = AppendPrefix(b, TypeMethod, channel, 17+len(route))
	b = binary.BigEndian.AppendUint32(b, uint32(IDBasicGetOk))
	b = append(binary.BigEndian.AppendUint64(b, tag), bit(redelivered))
	return append(binary.BigEndian.AppendUint32(append(b, route...), messages), End)
}

// AppendGetEmpty appends a whole basic.get-empty frame.
func AppendGetEmpty(b []byte, channel uint16) []byte {
	b = binary.BigEndian.AppendUint32(AppendPrefix(b, TypeMethod, channel, 5), uint32(IDBasicGetEmpty))
	return append(b, 0, End)
}

// AppendReturn appends a whole basic.return frame for a message that found no queue.
func AppendReturn(b []byte, channel uint16, route Route) []byte {
	text := NoRoute.String()
	b = AppendPrefix(b, TypeMethod, channel, 7+len(text)+len(route))
	b = binary.BigEndian.AppendUint32(b, uint32(IDBasicReturn))
	b = AppendShortString(binary.BigEndian.AppendUint16(b, uint16(NoRoute)), text)
	return append(append(b, route...), End)
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}
