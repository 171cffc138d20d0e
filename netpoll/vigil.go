package netpoll

import "time"

const (
	vigilLength = 100 * time.Microsecond
	// maxSkipped is how rarely a vigil is still tried when none pays.
	maxSkipped = 64
)

// vigil decides whether to stay awake for a moment after work. Waking a thread takes about
// 20 µs, so that halves the latency of a busy client, but it only burns time on a quiet one.
// Each vigil that ends with nothing to do doubles the number that are skipped.
type vigil struct {
	until   time.Duration // 0 if none is on
	idled   bool          // this one has had a round without work
	skip    int
	backoff int
}

// keep reports whether to stay awake after a round.
func (v *vigil) keep(now time.Duration, worked bool) bool {
	switch {
	case worked && v.until == 0 && v.skip > 0:
		v.skip--
	case worked:
		if v.idled {
			v.backoff /= 2
		}
		v.until, v.idled = now+vigilLength, false
	case now < v.until:
		v.idled = true
	case v.until != 0:
		v.skip, v.backoff = v.backoff, min(2*v.backoff+1, maxSkipped)
		v.until, v.idled = 0, false
	}
	return v.until != 0
}
