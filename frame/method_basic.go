package frame

// BasicQos limits unacknowledged deliveries.
type BasicQos struct {
	PrefetchSize  uint32
	PrefetchCount uint16
	Global        bool
}

func (*BasicQos) id() MethodID { return IDBasicQos }
func (m *BasicQos) fields(c *codec) {
	c.long(&m.PrefetchSize)
	c.short(&m.PrefetchCount)
	c.bits(&m.Global)
}

// BasicQosOk answers BasicQos.
type BasicQosOk struct{}

func (*BasicQosOk) id() MethodID  { return IDBasicQosOk }
func (*BasicQosOk) fields(*codec) {}

// BasicConsume starts a consumer.
type BasicConsume struct {
	Queue                             string
	ConsumerTag                       string
	NoLocal, NoAck, Exclusive, NoWait bool
	Arguments                         Table
}

func (*BasicConsume) id() MethodID { return IDBasicConsume }
func (m *BasicConsume) fields(c *codec) {
	c.ticket()
	c.name(&m.Queue)
	c.shortstr(&m.ConsumerTag)
	c.bits(&m.NoLocal, &m.NoAck, &m.Exclusive, &m.NoWait)
	c.table(&m.Arguments)
}

// BasicConsumeOk answers BasicConsume.
type BasicConsumeOk struct{ ConsumerTag string }

func (*BasicConsumeOk) id() MethodID      { return IDBasicConsumeOk }
func (m *BasicConsumeOk) fields(c *codec) { c.shortstr(&m.ConsumerTag) }

// BasicCancel ends a consumer, from either side.
type BasicCancel struct {
	ConsumerTag string
	NoWait      bool
}

func (*BasicCancel) id() MethodID { return IDBasicCancel }
func (m *BasicCancel) fields(c *codec) {
	c.shortstr(&m.ConsumerTag)
	c.bits(&m.NoWait)
}

// BasicCancelOk answers BasicCancel.
type BasicCancelOk struct{ ConsumerTag string }

func (*BasicCancelOk) id() MethodID      { return IDBasicCancelOk }
func (m *BasicCancelOk) fields(c *codec) { c.shortstr(&m.ConsumerTag) }

// BasicPublish precedes a published message. ParsePublish reads it without allocating.
type BasicPublish struct {
	Exchange             string
	RoutingKey           string
	Mandatory, Immediate bool
}

func (*BasicPublish) id() MethodID { return IDBasicPublish }
func (m *BasicPublish) fields(c *codec) {
	c.ticket()
	c.shortstr(&m.Exchange)
	c.shortstr(&m.RoutingKey)
	c.bits(&m.Mandatory, &m.Immediate)
}

// BasicReturn precedes a message that could not be routed.
type BasicReturn struct {
	Code       ReplyCode
	Text       string
	Exchange   string
	RoutingKey string
}

func (*BasicReturn) id() MethodID { return IDBasicReturn }
func (m *BasicReturn) fields(c *codec) {
	integer(c, &m.Code, 2)
	c.shortstr(&m.Text)
	c.shortstr(&m.Exchange)
	c.shortstr(&m.RoutingKey)
}

// BasicDeliver precedes a consumer's message.
type BasicDeliver struct {
	ConsumerTag string
	DeliveryTag uint64
	Redelivered bool
	Exchange    string
	RoutingKey  string
}

func (*BasicDeliver) id() MethodID { return IDBasicDeliver }
func (m *BasicDeliver) fields(c *codec) {
	c.shortstr(&m.ConsumerTag)
	c.longlong(&m.DeliveryTag)
	c.bits(&m.Redelivered)
	c.shortstr(&m.Exchange)
	c.shortstr(&m.RoutingKey)
}

// BasicGet asks for one message.
type BasicGet struct {
	Queue string
	NoAck bool
}

func (*BasicGet) id() MethodID { return IDBasicGet }
func (m *BasicGet) fields(c *codec) {
	c.ticket()
	c.name(&m.Queue)
	c.bits(&m.NoAck)
}

// BasicGetOk precedes the message that BasicGet asked for.
type BasicGetOk struct {
	DeliveryTag uint64
	Redelivered bool
	Exchange    string
	RoutingKey  string
	Messages    uint32
}

func (*BasicGetOk) id() MethodID { return IDBasicGetOk }
func (m *BasicGetOk) fields(c *codec) {
	c.longlong(&m.DeliveryTag)
	c.bits(&m.Redelivered)
	c.shortstr(&m.Exchange)
	c.shortstr(&m.RoutingKey)
	c.long(&m.Messages)
}

// BasicGetEmpty answers BasicGet when there is no message.
type BasicGetEmpty struct{}

func (*BasicGetEmpty) id() MethodID    { return IDBasicGetEmpty }
func (*BasicGetEmpty) fields(c *codec) { c.shortstr(new(string)) }

// BasicAck settles deliveries, or confirms publishes.
type BasicAck struct {
	DeliveryTag uint64
	Multiple    bool
}

func (*BasicAck) id() MethodID { return IDBasicAck }
func (m *BasicAck) fields(c *codec) {
	c.longlong(&m.DeliveryTag)
	c.bits(&m.Multiple)
}

// BasicReject refuses one delivery.
type BasicReject struct {
	DeliveryTag uint64
	Requeue     bool
}

func (*BasicReject) id() MethodID { return IDBasicReject }
func (m *BasicReject) fields(c *codec) {
	c.longlong(&m.DeliveryTag)
	c.bits(&m.Requeue)
}

// BasicRecoverAsync is BasicRecover without an answer.
type BasicRecoverAsync struct{ Requeue bool }

func (*BasicRecoverAsync) id() MethodID      { return IDBasicRecoverAsync }
func (m *BasicRecoverAsync) fields(c *codec) { c.bits(&m.Requeue) }

// BasicRecover requeues all unacknowledged deliveries.
type BasicRecover struct{ Requeue bool }

func (*BasicRecover) id() MethodID      { return IDBasicRecover }
func (m *BasicRecover) fields(c *codec) { c.bits(&m.Requeue) }

// BasicRecoverOk answers BasicRecover.
type BasicRecoverOk struct{}

func (*BasicRecoverOk) id() MethodID  { return IDBasicRecoverOk }
func (*BasicRecoverOk) fields(*codec) {}

// BasicNack refuses deliveries, or publishes.
type BasicNack struct {
	DeliveryTag       uint64
	Multiple, Requeue bool
}

func (*BasicNack) id() MethodID { return IDBasicNack }
func (m *BasicNack) fields(c *codec) {
	c.longlong(&m.DeliveryTag)
	c.bits(&m.Multiple, &m.Requeue)
}
