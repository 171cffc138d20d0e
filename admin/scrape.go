package admin

import (
	"math"
	"net/http"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/warrenmq/warren/netpoll/core"
)

// Scraper answers a request for /metrics.
type Scraper func(http.ResponseWriter, *http.Request, *Snapshot)

// Snapshot is the broker at one scrape.
type Snapshot struct {
	core.Totals
	Node, Version             string
	Uptime                    time.Duration
	MemoryBudget, MemoryLimit int64
	DiskFree, DiskLimit       int64
}

func getMetrics(r *request) error { return r.scrape(r.out, r.Request) }

func (a *api) openMetrics() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /metrics", func(w http.ResponseWriter, r *http.Request) {
		if err := a.scrape(newResponse(w), r); err != nil {
			http.Error(w, "cannot read the free disk space", http.StatusInternalServerError)
		}
	})
	return mux
}

func (a *api) scrape(w http.ResponseWriter, r *http.Request) error {
	if a.Metrics == nil {
		return missing("this embedded broker was started without Options.Metrics")
	}
	free, limit, err := a.Store.Space()
	if err != nil {
		return err
	}
	// The container's limit, or else the machine's memory. It is 0 if neither is known.
	memory, _ := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	a.Metrics(w, r, &Snapshot{
		Totals: a.Cores.Totals(), Node: a.node, Version: a.Version, Uptime: time.Since(a.started),
		MemoryBudget: a.Memory, MemoryLimit: int64(min(memory, math.MaxInt64)), DiskFree: free, DiskLimit: limit,
	})
	return nil
}
