package frame

// QueueDeclare creates or checks a queue.
type QueueDeclare struct {
	Queue                                           string
	Passive, Durable, Exclusive, AutoDelete, NoWait bool
	Arguments                                       Table
}

func (*QueueDeclare) id() MethodID { return IDQueueDeclare }
func (m *QueueDeclare) fields(c *codec) {
	c.ticket()
	c.name(&m.Queue)
	c.bits(&m.Passive, &m.Durable, &m.Exclusive, &m.AutoDelete, &m.NoWait)
	c.table(&m.Arguments)
}

// QueueDeclareOk answers QueueDeclare.
type QueueDeclareOk struct {
	Queue     string
	Messages  uint32
	Consumers uint32
}

func (*QueueDeclareOk) id() MethodID { return IDQueueDeclareOk }
func (m *QueueDeclareOk) fields(c *codec) {
	c.name(&m.Queue)
	c.long(&m.Messages)
	c.long(&m.Consumers)
}

// QueueBind binds a queue to an exchange.
type QueueBind struct {
	Queue      string
	Exchange   string
	RoutingKey string
	NoWait     bool
	Arguments  Table
}

func (*QueueBind) id() MethodID { return IDQueueBind }
func (m *QueueBind) fields(c *codec) {
	c.ticket()
	c.name(&m.Queue)
	c.name(&m.Exchange)
	c.shortstr(&m.RoutingKey)
	c.bits(&m.NoWait)
	c.table(&m.Arguments)
}

// QueueBindOk answers QueueBind.
type QueueBindOk struct{}

func (*QueueBindOk) id() MethodID  { return IDQueueBindOk }
func (*QueueBindOk) fields(*codec) {}

// QueuePurge drops a queue's ready messages.
type QueuePurge struct {
	Queue  string
	NoWait bool
}

func (*QueuePurge) id() MethodID { return IDQueuePurge }
func (m *QueuePurge) fields(c *codec) {
	c.ticket()
	c.name(&m.Queue)
	c.bits(&m.NoWait)
}

// QueuePurgeOk answers QueuePurge.
type QueuePurgeOk struct{ Messages uint32 }

func (*QueuePurgeOk) id() MethodID      { return IDQueuePurgeOk }
func (m *QueuePurgeOk) fields(c *codec) { c.long(&m.Messages) }

// QueueDelete removes a queue.
type QueueDelete struct {
	Queue                     string
	IfUnused, IfEmpty, NoWait bool
}

func (*QueueDelete) id() MethodID { return IDQueueDelete }
func (m *QueueDelete) fields(c *codec) {
	c.ticket()
	c.name(&m.Queue)
	c.bits(&m.IfUnused, &m.IfEmpty, &m.NoWait)
}

// QueueDeleteOk answers QueueDelete.
type QueueDeleteOk struct{ Messages uint32 }

func (*QueueDeleteOk) id() MethodID      { return IDQueueDeleteOk }
func (m *QueueDeleteOk) fields(c *codec) { c.long(&m.Messages) }

// QueueUnbind undoes QueueBind.
type QueueUnbind struct {
	Queue      string
	Exchange   string
	RoutingKey string
	Arguments  Table
}

func (*QueueUnbind) id() MethodID { return IDQueueUnbind }
func (m *QueueUnbind) fields(c *codec) {
	c.ticket()
	c.name(&m.Queue)
	c.name(&m.Exchange)
	c.shortstr(&m.RoutingKey)
	c.table(&m.Arguments)
}

// QueueUnbindOk answers QueueUnbind.
type QueueUnbindOk struct{}

func (*QueueUnbindOk) id() MethodID  { return IDQueueUnbindOk }
func (*QueueUnbindOk) fields(*codec) {}
