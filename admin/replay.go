package admin

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/shard"
)

type replayRequest struct {
	Reason         *string         `json:"reason"`
	Origin         *jsonform.Short `json:"origin"`
	Count          *jsonform.Int   `json:"count"`
	Exchange       *jsonform.Short `json:"exchange"`
	RoutingKey     *jsonform.Short `json:"routing_key"`
	Rate           *jsonform.Int   `json:"rate"`
	DryRun         jsonform.Bool   `json:"dry_run"`
	AllowTransient jsonform.Bool   `json:"allow_transient"`
}

// UnmarshalJSON refuses unknown fields, since a misspelt filter or dry_run would move everything.
func (b *replayRequest) UnmarshalJSON(data []byte) error {
	known := []string{"reason", "origin", "count", "exchange", "routing_key", "rate", "dry_run", "allow_transient"}
	var fields map[string]json.RawMessage
	if err := jsonform.Decode(data, &fields); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, name) {
			return badRequest("unknown field %.64q: a replay takes %s", name, strings.Join(known, ", "))
		}
	}
	type plain replayRequest
	return jsonform.Decode(data, (*plain)(b))
}

// plan takes no zero or empty value for "all", which an unset variable in a script could ask for.
func (b *replayRequest) plan() (plan shard.ReplayPlan, rate int64, err error) {
	switch {
	case b.Count != nil && *b.Count < 1 || b.Rate != nil && *b.Rate < 1:
		return plan, 0, badRequest("count and rate must be at least 1, or left out")
	case b.Reason != nil && *b.Reason == "" || b.Origin != nil && *b.Origin == "":
		return plan, 0, badRequest("reason and origin cannot be empty: leave them out to take all")
	case b.RoutingKey != nil && b.Exchange == nil:
		return plan, 0, badRequest("routing_key needs an exchange, which may be amq.default")
	}
	plan = shard.ReplayPlan{
		Count: int64(orZero(b.Count)), Exchange: (*string)(b.Exchange), Key: (*string)(b.RoutingKey),
		DryRun: bool(b.DryRun), AllowTransient: bool(b.AllowTransient),
	}
	if orZero(b.Exchange) == defaultExchange {
		plan.Exchange = new("")
	}
	if !plan.DryRun {
		rate = int64(orZero(b.Rate))
	}
	plan.Filter, err = deathFilter(orZero(b.Reason), string(orZero(b.Origin)))
	return plan, rate, err
}

func orZero[T any](p *T) (v T) {
	if p != nil {
		return *p
	}
	return v
}

type replayView struct {
	Done     bool             `json:"done"`
	DryRun   bool             `json:"dry_run"`
	Total    int64            `json:"total"`
	Examined int64            `json:"examined"`
	Moved    int64            `json:"moved"`
	Left     map[string]int64 `json:"left"`
	Targets  map[string]int64 `json:"targets,omitempty"`
	Error    string           `json:"error,omitempty"`
}

func viewReplay(p *shard.ReplayProgress, dryRun bool) replayView {
	view := replayView{
		Done: p.Done, DryRun: dryRun, Total: p.Total, Examined: p.Examined, Moved: p.Moved, Left: map[string]int64{}, Targets: p.Targets,
	}
	for obstacle, n := range p.Left {
		if n > 0 {
			view.Left[shard.Obstacle(obstacle).String()] = n
		}
	}
	if p.Err != nil {
		view.Error = p.Err.Error()
	}
	return view
}

func replay(r *request) error {
	q := r.findQueue(r.PathValue("name"))
	if q == nil {
		return missing("queue_not_found")
	}
	var body replayRequest
	if err := r.decode(&body); err != nil {
		return err
	}
	if r.URL.RawQuery != "" { // ?dry_run=true must not be a real run
		return badRequest("a replay takes its settings in a JSON body, not in the URL")
	}
	plan, rate, err := body.plan()
	if err != nil {
		return err
	}
	access, refusal := r.Topology.Access(r.user, r.vhost.Name)
	if refusal != nil {
		return refusal
	}
	plan.Access, plan.Queue = access, q

	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	watch := func(p shard.ReplayProgress) {
		if r.stream(viewReplay(&p, plan.DryRun)) != nil {
			cancel()
		}
	}
	last, err := r.Cores.Replay(ctx, plan, rate, watch)
	if err != nil {
		return err
	}
	if !plan.DryRun {
		r.Log.Info("replayed dead letters", "vhost", r.vhost.Name, "queue", q.Name, "user", r.user.Name, "moved", last.Moved, "complete", last.Err == nil)
	}
	watch(last)
	return nil
}

// stream sends one line of an answer that comes bit by bit.
func (r *request) stream(view replayView) error {
	line, err := jsonform.Encode(view)
	if err != nil {
		return err
	}
	r.out.Header().Set("Content-Type", "application/x-ndjson")
	if _, err := r.out.Write(append(line, '\n')); err != nil {
		return err
	}
	return http.NewResponseController(r.out.ResponseWriter).Flush()
}
