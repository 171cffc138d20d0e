package definitions

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// This file imports queues, exchanges and bindings, of which those that Warren cannot have are left out.

func supported(t topology.QueueType) bool {
	return t == "" || t == topology.Classic || t == topology.Quorum
}

func (im *importer) queue(q Queue) (jsonform.Short, *frame.Error) {
	v, err := im.find(q.Vhost)
	if err != nil {
		return q.Name, err
	}
	r, arguments := v.QueueResource(topology.CleanName(string(q.Name))), frame.Table(q.Arguments)
	kind := cmp.Or(parseQueueType(arguments.Get(argQueueType).String()), parseQueueType(q.Type))
	switch {
	case r.Name == "":
		return q.Name, invalid("it has no name")
	case !supported(kind):
		im.omit(r, fmt.Sprintf("type '%s' is not supported", kind))
		return q.Name, nil
	case r.CheckUnreserved() != nil:
		im.omit(r, "its name is reserved")
		return q.Name, nil
	}
	wanted := &topology.Queue{Name: r.Name, Durable: bool(q.Durable), AutoDelete: bool(q.AutoDelete), Arguments: withType(arguments, kind)}
	declared, err := v.DeclareQueue(wanted, im.Place)
	switch {
	case declared == wanted:
		im.Queues = append(im.Queues, wanted)
	case declared != nil && declared.Owner != 0:
		im.omit(r, "a connection has an exclusive queue of that name")
		return q.Name, nil
	case declared != nil:
		im.keepExisting(r, err)
		return q.Name, nil
	}
	return q.Name, err
}

func (im *importer) exchange(x Exchange) (jsonform.Short, *frame.Error) {
	v, err := im.find(x.Vhost)
	if err != nil || x.Name == "" && x.Type == jsonform.Short(topology.Direct) { // the default one
		return x.Name, err
	}
	wanted := topology.NewExchange(x.Declare())
	r := v.ExchangeResource(wanted.Name)
	switch {
	case wanted.Name == "" || wanted.Type == "":
		err = invalid("it needs a name and a type")
	case v.Snapshot().Exchange(r.Name) != nil:
		im.keepExisting(r, v.DeclareExchange(wanted))
	case r.CheckUnreserved() != nil:
		im.omit(r, "its name is reserved")
	case !slices.Contains(topology.ExchangeTypes(), wanted.Type):
		im.omit(r, fmt.Sprintf("type '%s' is not supported", wanted.Type))
	default:
		err = v.DeclareExchange(wanted)
	}
	return x.Name, err
}

func (im *importer) omit(r topology.Resource, reason string) {
	im.absent[r] = true
	im.leaveOut("%s: %s", r, reason)
}

// keepExisting reports a refused redeclare. It does not fail the import, as it does not on RabbitMQ.
func (im *importer) keepExisting(r topology.Resource, refusal *frame.Error) {
	if refusal != nil {
		im.leaveOut("%s: it exists with other settings, which stay (%s)", r, refusal.Detail)
	}
}

func (im *importer) binding(b Binding) (jsonform.Short, *frame.Error) {
	v, err := im.find(b.Vhost)
	if err != nil {
		return b.Destination, err
	}
	if b.DestinationType != ToQueue && b.DestinationType != ToExchange {
		return b.Destination, invalid(`"destination_type" must be %q or %q`, ToQueue, ToExchange)
	}
	from := v.ExchangeResource(string(b.Source))
	to := topology.Resource{Kind: b.DestinationType, Name: string(b.Destination), Vhost: v.Name}
	switch {
	case b.Source == "" && b.DestinationType == ToQueue && b.RoutingKey == b.Destination: // every queue has it
	case im.absent[from] || im.absent[to]:
		im.leaveOut("binding from exchange '%s' to %s with key '%s': one of its ends is left out", b.Source, to, b.RoutingKey)
	default:
		err = v.Bind(topology.Binding{
			Source: from.Name, Destination: topology.Destination{Name: to.Name, Exchange: to.Kind == ToExchange},
			Key: string(b.RoutingKey), Arguments: frame.Table(b.Arguments),
		}, 0)
	}
	return b.Destination, err
}
