package queue

import "sync/atomic"

// Limiter is a channel-wide prefetch limit. The channel's queues may be on any shards, and each takes
// from it only for messages in hand: a share given out in advance would strand on an empty queue.
// The zero value, and nil, have no limit.
type Limiter struct {
	limit, used atomic.Int64
}

// SetLimit changes the limit; 0 lifts it. Messages that are already out count.
func (l *Limiter) SetLimit(n int) { l.limit.Store(int64(n)) }

// Limit returns the limit, or 0.
func (l *Limiter) Limit() int { return int(l.limit.Load()) }

// Release gives back the room of n settled messages.
func (l *Limiter) Release(n int) { l.used.Add(-int64(n)) }

// Room returns how many of the wanted messages could go out now.
func (l *Limiter) Room(wanted int) int { return l.room(wanted, l.used.Load()) }

func (l *Limiter) room(wanted int, used int64) int {
	if limit := l.limit.Load(); limit > 0 {
		return max(0, min(wanted, int(limit-used)))
	}
	return wanted
}

// take claims room for up to wanted messages. As in RabbitMQ, a spent
// limit stops auto-ack deliveries too, although they use none of it.
func (l *Limiter) take(wanted int, autoAck bool) int {
	if l == nil {
		return wanted
	}
	for {
		used := l.used.Load()
		n := l.room(wanted, used)
		if n > 0 && autoAck {
			return wanted
		}
		if n == 0 || l.used.CompareAndSwap(used, used+int64(n)) {
			return n
		}
	}
}
