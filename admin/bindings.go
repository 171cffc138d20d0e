package admin

import (
	"encoding/base64"
	"encoding/binary"
	"net/url"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/warrenmq/warren/admin/internal/client"
	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

type binding = inVhost[topology.Binding]

type bindingView struct {
	definitions.Binding
	PropertiesKey string `json:"properties_key"`
}

func viewBinding(b binding) bindingView {
	return bindingView{definitions.DescribeBinding(b.vhost, b.item), propertiesKey(b.item.Key, b.item.Arguments)}
}

// propertiesKey tells a binding from the others between the same two ends. The arguments are sorted.
func propertiesKey(routingKey string, arguments frame.Table) string {
	key := strings.ReplaceAll(url.QueryEscape(routingKey), "~", "%7E")
	switch {
	case len(arguments) > 0:
		return key + "~" + base64.RawURLEncoding.EncodeToString(binary.BigEndian.AppendUint64(nil, xxhash.Sum64(arguments)))
	case key == "":
		return "~"
	}
	return key
}

// implicitBinding is the one that every queue has from the default exchange.
func implicitBinding(q *topology.Queue) binding {
	return binding{q.Vhost.Name, &topology.Binding{Destination: topology.Destination{Name: q.Name}, Key: q.Name}}
}

func appendBindingsFrom(bindings []binding, v *topology.Vhost, x *topology.Exchange) []binding {
	if x.Name == "" {
		for q := range v.Snapshot().Queues() {
			bindings = append(bindings, implicitBinding(q))
		}
	}
	for b := range x.Bindings() {
		bindings = append(bindings, binding{v.Name, b})
	}
	return bindings
}

func answerBindings(r *request, bindings []binding) error {
	return answerEach(r, bindings, func(b binding) (string, string) {
		return b.vhost, b.item.Source + "\x00" + b.item.Destination.Name + "\x00" + b.item.Key
	}, viewBinding)
}

func listBindings(r *request) error {
	var bindings []binding
	for _, v := range r.scope() {
		for x := range v.Snapshot().Exchanges() {
			bindings = appendBindingsFrom(bindings, v, x)
		}
	}
	return answerBindings(r, bindings)
}

func listBindingsFrom(r *request) error {
	x := r.vhost.Snapshot().Exchange(r.exchangeName("source"))
	if x == nil {
		return answerBindings(r, nil)
	}
	return answerBindings(r, appendBindingsFrom(nil, r.vhost, x))
}

// bindingKind handles the bindings to queues, or those to exchanges.
type bindingKind struct{ exchange bool }

func (k bindingKind) destination(r *request) topology.Destination {
	if k.exchange {
		return topology.Destination{Name: r.exchangeName("destination"), Exchange: true}
	}
	return topology.Destination{Name: r.PathValue("destination")}
}

// to returns the bindings to the path's destination.
func (k bindingKind) to(r *request) (bindings []binding) {
	destination := k.destination(r)
	if q := r.findQueue(destination.Name); q != nil && !k.exchange {
		bindings = append(bindings, implicitBinding(q))
	}
	for b := range r.vhost.Snapshot().BindingsTo(destination) {
		bindings = append(bindings, binding{r.vhost.Name, b})
	}
	return bindings
}

func (k bindingKind) between(r *request) []binding {
	source := r.exchangeName("source")
	return slices.DeleteFunc(k.to(r), func(b binding) bool { return b.item.Source != source })
}

func (k bindingKind) find(r *request) (binding, error) {
	wanted := r.PathValue("key")
	// Scripts often put the routing key itself in the path, escaped only once.
	if key, err := url.QueryUnescape(wanted); err == nil && !strings.Contains(wanted, "~") {
		wanted = propertiesKey(key, nil)
	}
	for _, b := range k.between(r) {
		if propertiesKey(b.item.Key, b.item.Arguments) == wanted {
			return b, nil
		}
	}
	return binding{}, notFound()
}

func (k bindingKind) listTo(r *request) error { return answerBindings(r, k.to(r)) }

func (k bindingKind) listBetween(r *request) error { return answerBindings(r, k.between(r)) }

func (k bindingKind) get(r *request) error {
	b, err := k.find(r)
	if err != nil {
		return err
	}
	return r.answer(viewBinding(b))
}

func (k bindingKind) post(r *request) error {
	var body definitions.Binding
	if err := r.decode(&body); err != nil {
		return err
	}
	from, to := r.exchangeName("source"), k.destination(r).Name
	key, arguments := string(body.RoutingKey), frame.Table(body.Arguments)
	var bind frame.Method = &frame.QueueBind{Queue: to, Exchange: from, RoutingKey: key, Arguments: arguments}
	if k.exchange {
		bind = &frame.ExchangeBind{Destination: to, Source: from, RoutingKey: key, Arguments: arguments}
	}
	if err := r.asUser(func(c *client.Client) error { return c.Call(bind) }); err != nil {
		return err
	}
	r.out.Header().Set("Location", url.PathEscape(to)+"/"+url.QueryEscape(propertiesKey(key, arguments)))
	return r.done(true)
}

func (k bindingKind) delete(r *request) error {
	found, err := k.find(r)
	if err != nil {
		return err
	}
	b := found.item
	if k.exchange {
		return r.call(&frame.ExchangeUnbind{Destination: b.Destination.Name, Source: b.Source, RoutingKey: b.Key, Arguments: b.Arguments}, false)
	}
	return r.call(&frame.QueueUnbind{Queue: b.Destination.Name, Exchange: b.Source, RoutingKey: b.Key, Arguments: b.Arguments}, false)
}
