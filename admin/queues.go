package admin

import (
	"slices"
	"strings"

	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/admin/internal/listing"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/topology"
)

type queueView struct {
	definitions.Queue
	Exclusive        bool           `json:"exclusive"`
	Node             string         `json:"node"`
	State            string         `json:"state"`
	Policy           *string        `json:"policy"`
	OperatorPolicy   *string        `json:"operator_policy"`
	PolicyDefinition jsonform.Table `json:"effective_policy_definition"`
	Settings         settingsView   `json:"effective_settings"`
	DeliveryLimit    any            `json:"delivery_limit,omitempty"` // a number, or "unlimited"
	Consumers        int            `json:"consumers"`
	depthView
	Bytes        int64       `json:"message_bytes"`
	ReadyBytes   int64       `json:"message_bytes_ready"`
	UnackedBytes int64       `json:"message_bytes_unacknowledged"`
	Memory       int64       `json:"memory"`
	Traffic      trafficView `json:"message_stats"`
}

// queueDetail adds what takes a look at every connection.
type queueDetail struct {
	queueView
	ConsumerDetails []consumerView   `json:"consumer_details"`
	ExclusiveTag    *string          `json:"exclusive_consumer_tag"`
	SingleActiveTag *string          `json:"single_active_consumer_tag"`
	Owner           *connectionBrief `json:"owner_pid_details,omitempty"`
}

func (a *api) viewQueue(q *topology.Queue, stats *queue.Stats) queueView {
	settings := q.Settings()
	view := queueView{
		Queue: definitions.DescribeQueue(q.Vhost.Name, q), Exclusive: q.Owner != 0, Node: a.node, State: "running",
		Policy: policyName(settings.Policy), OperatorPolicy: policyName(settings.OperatorPolicy),
		PolicyDefinition: jsonform.Table(settings.PolicyDefinition), Settings: viewSettings(settings),
		Consumers: stats.Consumers, depthView: viewDepth(stats), Traffic: viewTraffic(&stats.Traffic),
		Bytes: stats.ReadyBytes + stats.UnackedBytes, ReadyBytes: stats.ReadyBytes, UnackedBytes: stats.UnackedBytes, Memory: stats.Memory,
	}
	if settings.DeliveryLimit != topology.Unlimited {
		view.DeliveryLimit = settings.DeliveryLimit
	} else if q.Type == topology.Quorum {
		view.DeliveryLimit = "unlimited"
	}
	return view
}

func (a *api) viewQueues(queues []*topology.Queue) []any {
	views := make([]any, len(queues))
	for i, stats := range a.eachStats(queues, true) {
		views[i] = a.viewQueue(queues[i], stats)
	}
	return views
}

// queueNumbers serves the sorts that dashboards use, without a view of every queue.
func (a *api) queueNumbers(queues []*topology.Queue, field string) []float64 {
	number := statsField(field)
	if number == nil {
		return nil
	}
	numbers := make([]float64, len(queues))
	for i, stats := range a.eachStats(queues, strings.HasPrefix(field, "message_stats.")) {
		numbers[i] = number(stats)
	}
	return numbers
}

func queuesIn(vhosts ...*topology.Vhost) (queues []*topology.Queue) {
	for _, v := range vhosts {
		queues = slices.AppendSeq(queues, v.Snapshot().Queues())
	}
	return queues
}

func listQueues(r *request) error {
	return answerList(r, listing.List[listedQueue]{
		Items:   r.queues.list(r.scope()),
		Name:    func(l listedQueue) (string, string) { return l.vhost.Name, l.name },
		View:    func(listed []listedQueue) []any { return r.viewQueues(unlist(listed)) },
		Numbers: func(listed []listedQueue, field string) []float64 { return r.queueNumbers(unlist(listed), field) },
	})
}

// findQueue returns a queue of the path's vhost, or nil.
func (r *request) findQueue(name string) *topology.Queue {
	q, _ := r.vhost.FindQueue(name, 0) // another's exclusive queue comes with an error, but may be seen
	return q
}

func getQueue(r *request) error {
	q := r.findQueue(r.PathValue("name"))
	if q == nil {
		return notFound()
	}
	detail := queueDetail{queueView: r.viewQueue(q, &r.Cores.Stats(nil, []*topology.Queue{q}, true)[0]), ConsumerDetails: []consumerView{}}
	if detail.Consumers == 0 && q.Owner == 0 {
		return r.answer(detail)
	}
	connections := r.allConnections()
	if i := slices.IndexFunc(connections, func(c connection) bool { return c.ID == q.Owner }); i >= 0 {
		detail.Owner = new(connections[i].brief())
	}
	consumers := slices.DeleteFunc(consumersOf(channelsOf(connections...)...), func(c consumer) bool { return c.Queue != q })
	detail.ConsumerDetails = r.viewConsumers(consumers)
	for _, c := range detail.ConsumerDetails {
		if c.Exclusive {
			detail.ExclusiveTag = &c.Tag
		}
		if c.Activity == singleActive {
			detail.SingleActiveTag = &c.Tag
		}
	}
	return r.answer(detail)
}

func putQueue(r *request) error {
	var body definitions.Queue
	if err := r.decode(&body); err != nil {
		return err
	}
	name := topology.CleanName(r.PathValue("name"))
	if name == "" {
		return badRequest("a queue needs a name")
	}
	return r.call(&frame.QueueDeclare{
		Queue: name, Durable: bool(body.Durable), AutoDelete: bool(body.AutoDelete), Arguments: frame.Table(body.Arguments),
	}, r.findQueue(name) == nil)
}

func deleteQueue(r *request) error {
	q, query := r.findQueue(r.PathValue("name")), r.URL.Query()
	if q == nil {
		return notFound()
	}
	return r.call(&frame.QueueDelete{Queue: q.Name, IfEmpty: query.Get("if-empty") == "true", IfUnused: query.Get("if-unused") == "true"}, false)
}

func purgeQueue(r *request) error {
	q := r.findQueue(r.PathValue("name"))
	if q == nil {
		return notFound()
	}
	return r.call(&frame.QueuePurge{Queue: q.Name}, false)
}
