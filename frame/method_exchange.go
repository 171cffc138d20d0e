package frame

// ExchangeDeclare creates or checks an exchange.
type ExchangeDeclare struct {
	Exchange                                       string
	Type                                           string
	Passive, Durable, AutoDelete, Internal, NoWait bool
	Arguments                                      Table
}

func (*ExchangeDeclare) id() MethodID { return IDExchangeDeclare }
func (m *ExchangeDeclare) fields(c *codec) {
	c.ticket()
	c.name(&m.Exchange)
	c.shortstr(&m.Type)
	c.bits(&m.Passive, &m.Durable, &m.AutoDelete, &m.Internal, &m.NoWait)
	c.table(&m.Arguments)
}

// ExchangeDeclareOk answers ExchangeDeclare.
type ExchangeDeclareOk struct{}

func (*ExchangeDeclareOk) id() MethodID  { return IDExchangeDeclareOk }
func (*ExchangeDeclareOk) fields(*codec) {}

// ExchangeDelete removes an exchange.
type ExchangeDelete struct {
	Exchange         string
	IfUnused, NoWait bool
}

func (*ExchangeDelete) id() MethodID { return IDExchangeDelete }
func (m *ExchangeDelete) fields(c *codec) {
	c.ticket()
	c.name(&m.Exchange)
	c.bits(&m.IfUnused, &m.NoWait)
}

// ExchangeDeleteOk answers ExchangeDelete.
type ExchangeDeleteOk struct{}

func (*ExchangeDeleteOk) id() MethodID  { return IDExchangeDeleteOk }
func (*ExchangeDeleteOk) fields(*codec) {}

// ExchangeBind binds one exchange to another.
type ExchangeBind struct {
	Destination string
	Source      string
	RoutingKey  string
	NoWait      bool
	Arguments   Table
}

func (*ExchangeBind) id() MethodID { return IDExchangeBind }
func (m *ExchangeBind) fields(c *codec) {
	c.ticket()
	c.name(&m.Destination)
	c.name(&m.Source)
	c.shortstr(&m.RoutingKey)
	c.bits(&m.NoWait)
	c.table(&m.Arguments)
}

// ExchangeBindOk answers ExchangeBind.
type ExchangeBindOk struct{}

func (*ExchangeBindOk) id() MethodID  { return IDExchangeBindOk }
func (*ExchangeBindOk) fields(*codec) {}

// ExchangeUnbind undoes ExchangeBind.
type ExchangeUnbind ExchangeBind

func (*ExchangeUnbind) id() MethodID      { return IDExchangeUnbind }
func (m *ExchangeUnbind) fields(c *codec) { (*ExchangeBind)(m).fields(c) }

// ExchangeUnbindOk answers ExchangeUnbind.
type ExchangeUnbindOk struct{}

func (*ExchangeUnbindOk) id() MethodID  { return IDExchangeUnbindOk }
func (*ExchangeUnbindOk) fields(*codec) {}
