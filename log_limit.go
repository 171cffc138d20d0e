package warren

import (
	"context"
	"log/slog"
	"sync"
	"time"
)

// Of each message that clients can cause, so many are logged in a period.
const logBurst, logPeriod = 60, time.Minute

// limitedHandler keeps clients from filling the log. Messages must be constants. The first
// that is logged after a gap says how many were left out. Debugging is not limited, and neither is
// a logger made by With.
type limitedHandler struct {
	slog.Handler
	mu      sync.Mutex
	periods map[string]period
}

type period struct {
	start time.Time
	count int
}

func limitLog(log *slog.Logger) *slog.Logger {
	return slog.New(&limitedHandler{Handler: log.Handler(), periods: make(map[string]period)})
}

func (h *limitedHandler) Handle(ctx context.Context, r slog.Record) error {
	if r.Level > slog.LevelDebug && !h.admit(&r) {
		return nil
	}
	return h.Handler.Handle(ctx, r)
}

func (h *limitedHandler) admit(r *slog.Record) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	p := h.periods[r.Message]
	if r.Time.Sub(p.start) >= logPeriod {
		if p.count > logBurst {
			r.Add("left_out_before", p.count-logBurst)
		}
		p = period{start: r.Time}
	}
	if p.count++; p.count == logBurst {
		r.Add("muted_for", p.start.Add(logPeriod).Sub(r.Time).Round(time.Second))
	}
	h.periods[r.Message] = p
	return p.count <= logBurst
}
