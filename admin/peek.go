package admin

import (
	"cmp"
	"math"
	"net/url"
	"strconv"
	"unicode/utf8"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/dlx"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

const (
	defaultPeekCount    = 20
	maxPeekCount        = 1000
	defaultPeekTruncate = 50_000
)

type peekView struct {
	Length   int64        `json:"message_count"`
	Next     *int64       `json:"next_offset"`
	Messages []peekedView `json:"messages"`
}

type peekedView struct {
	Position int64 `json:"position"`
	messageView
	ExpiresAt int64       `json:"expires_at,omitempty"`
	Deaths    []deathView `json:"deaths"`
}

type deathView struct {
	Queue    string   `json:"queue"`
	Reason   string   `json:"reason"`
	Count    uint64   `json:"count"`
	Time     uint64   `json:"time"`
	Exchange string   `json:"exchange"`
	Keys     []string `json:"routing_keys"`
}

func peek(r *request) error {
	q := r.findQueue(r.PathValue("name"))
	if q == nil {
		return notFound()
	}
	access, refusal := r.Topology.Access(r.user, r.vhost.Name)
	if refusal = cmp.Or(refusal, access.CheckQueue(topology.Read, q.Name), q.CheckAccess(0)); refusal != nil {
		return refusal
	}
	query := r.URL.Query()
	encoding := cmp.Or(query.Get("encoding"), asAuto)
	offset, offsetErr := numberIn(query, "offset", 0, 0, math.MaxInt64)
	count, countErr := numberIn(query, "count", defaultPeekCount, 1, maxPeekCount)
	truncate, truncateErr := numberIn(query, "truncate", defaultPeekTruncate, 0, shard.MaxPeekBytes)
	filter, filterErr := deathFilter(query.Get("reason"), query.Get("origin"))
	if err := cmp.Or(offsetErr, countErr, truncateErr, filterErr, checkEncoding(encoding)); err != nil {
		return err
	}
	p := &shard.Peek{Queue: q, Offset: offset, Filter: filter, Count: int(count), Truncate: int(truncate)}
	if err := r.Cores.Peek(r.Context(), p); err != nil {
		return err
	}
	view := peekView{Length: p.Length, Messages: make([]peekedView, len(p.Messages))}
	if p.Next < p.Length {
		view.Next = &p.Next
	}
	for i := range p.Messages {
		view.Messages[i] = viewPeeked(&p.Messages[i], encoding)
	}
	return r.answer(view)
}

// numberIn returns a parameter that must lie in a range.
func numberIn(query url.Values, name string, byDefault, least, most int64) (int64, error) {
	if !query.Has(name) {
		return byDefault, nil
	}
	n, err := strconv.ParseInt(query.Get(name), 10, 64)
	if err != nil || n < least || n > most {
		return 0, badRequest("%s must be a whole number from %d to %d", name, least, most)
	}
	return n, nil
}

func deathFilter(reason, origin string) (dlx.Filter, error) {
	filter, err := dlx.NewFilter(reason, origin)
	if err != nil {
		return filter, badRequest("%v", err)
	}
	return filter, nil
}

func viewPeeked(m *shard.Peeked, encoding string) peekedView {
	view := peekedView{Position: m.Position, ExpiresAt: m.Deadline.Milliseconds(), Deaths: []deathView{}}
	view.messageView = messageView{
		Bytes: m.Record.BodySize(), Redelivered: m.Redelivered, Properties: jsonform.Properties(m.Record.Properties()),
		Exchange: string(m.Record.Route().Exchange()), RoutingKey: string(m.Record.Route().Key()),
	}
	body := m.Body
	if encoding == asAuto && len(body) < view.Bytes {
		body = wholeRunes(body)
	}
	view.setPayload(body, encoding)
	for entry := range dlx.History(m.Record) {
		death := deathView{
			Queue: string(entry.Queue()), Reason: string(entry.Reason()), Count: entry.Count(), Time: entry.Time(), Exchange: string(entry.Exchange()),
		}
		for key := range entry.Keys().All() {
			death.Keys = append(death.Keys, string(key.Data))
		}
		view.Deaths = append(view.Deaths, death)
	}
	return view
}

// wholeRunes drops the character that truncation has cut in two, if the rest is text.
func wholeRunes(body []byte) []byte {
	for cut := range min(utf8.UTFMax, len(body)) {
		if end := len(body) - cut; !utf8.FullRune(body[end:]) && utf8.Valid(body[:end]) {
			return body[:end]
		}
	}
	return body
}
