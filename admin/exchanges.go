package admin

import (
	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// defaultExchange stands for the exchange whose name is empty.
const defaultExchange = "amq.default"

// inVhost is something that does not know its own vhost.
type inVhost[T any] struct {
	vhost string
	item  *T
}

type exchangeView struct {
	definitions.Exchange
	Policy  *string `json:"policy,omitempty"`
	Delayed *int64  `json:"messages_delayed,omitempty"`
}

func (a *api) viewExchange(x inVhost[topology.Exchange]) exchangeView {
	view := exchangeView{Exchange: definitions.DescribeExchange(x.vhost, x.item), Policy: policyName(x.item.Policy)}
	if line := x.item.DelayLine; line != nil {
		view.Delayed = &a.sumStats([]*topology.Queue{line}, false).Ready
	}
	return view
}

// exchangeName returns the exchange that a part of the path names.
func (r *request) exchangeName(part string) string {
	if name := r.PathValue(part); name != defaultExchange {
		return topology.CleanName(name)
	}
	return ""
}

// findExchange returns the path's exchange, or nil.
func (r *request) findExchange() *topology.Exchange {
	return r.vhost.Snapshot().Exchange(r.exchangeName("name"))
}

func listExchanges(r *request) error {
	var exchanges []inVhost[topology.Exchange]
	for _, v := range r.scope() {
		for x := range v.Snapshot().Exchanges() {
			exchanges = append(exchanges, inVhost[topology.Exchange]{v.Name, x})
		}
	}
	return answerEach(r, exchanges, func(x inVhost[topology.Exchange]) (string, string) { return x.vhost, x.item.Name }, r.viewExchange)
}

func getExchange(r *request) error {
	x := r.findExchange()
	if x == nil {
		return notFound()
	}
	return r.answer(r.viewExchange(inVhost[topology.Exchange]{r.vhost.Name, x}))
}

func putExchange(r *request) error {
	body := definitions.Exchange{Type: jsonform.Short(topology.Direct)}
	if err := r.decode(&body); err != nil {
		return err
	}
	body.Name = jsonform.Short(r.exchangeName("name"))
	return r.call(body.Declare(), r.findExchange() == nil)
}

func deleteExchange(r *request) error {
	x := r.findExchange()
	if x == nil {
		return notFound()
	}
	return r.call(&frame.ExchangeDelete{Exchange: x.Name, IfUnused: r.URL.Query().Get("if-unused") == "true"}, false)
}
