package frame

// ChannelOpen opens a channel.
type ChannelOpen struct{}

func (*ChannelOpen) id() MethodID    { return IDChannelOpen }
func (*ChannelOpen) fields(c *codec) { c.shortstr(new(string)) }

// ChannelOpenOk answers ChannelOpen.
type ChannelOpenOk struct{}

func (*ChannelOpenOk) id() MethodID    { return IDChannelOpenOk }
func (*ChannelOpenOk) fields(c *codec) { c.longstr(new([]byte)) }

// ChannelFlow asks the peer to pause or resume.
type ChannelFlow struct{ Active bool }

func (*ChannelFlow) id() MethodID      { return IDChannelFlow }
func (m *ChannelFlow) fields(c *codec) { c.bits(&m.Active) }

// ChannelFlowOk answers ChannelFlow.
type ChannelFlowOk struct{ Active bool }

func (*ChannelFlowOk) id() MethodID      { return IDChannelFlowOk }
func (m *ChannelFlowOk) fields(c *codec) { c.bits(&m.Active) }

// ChannelClose ends a channel.
type ChannelClose Close

func (*ChannelClose) id() MethodID      { return IDChannelClose }
func (m *ChannelClose) fields(c *codec) { (*Close)(m).fields(c) }

// ChannelCloseOk answers ChannelClose.
type ChannelCloseOk struct{}

func (*ChannelCloseOk) id() MethodID  { return IDChannelCloseOk }
func (*ChannelCloseOk) fields(*codec) {}

// AccessRequest is a relic of AMQP 0-8 that some clients still send.
type AccessRequest struct{ Realm string }

func (*AccessRequest) id() MethodID { return IDAccessRequest }
func (m *AccessRequest) fields(c *codec) {
	c.shortstr(&m.Realm)
	c.octet(new(uint8))
}

// AccessRequestOk answers AccessRequest.
type AccessRequestOk struct{ Ticket uint16 }

func (*AccessRequestOk) id() MethodID      { return IDAccessRequestOk }
func (m *AccessRequestOk) fields(c *codec) { c.short(&m.Ticket) }

// ConfirmSelect turns publisher confirms on.
type ConfirmSelect struct{ NoWait bool }

func (*ConfirmSelect) id() MethodID      { return IDConfirmSelect }
func (m *ConfirmSelect) fields(c *codec) { c.bits(&m.NoWait) }

// ConfirmSelectOk answers ConfirmSelect.
type ConfirmSelectOk struct{}

func (*ConfirmSelectOk) id() MethodID  { return IDConfirmSelectOk }
func (*ConfirmSelectOk) fields(*codec) {}

// TxSelect turns transactions on.
type TxSelect struct{}

func (*TxSelect) id() MethodID  { return IDTxSelect }
func (*TxSelect) fields(*codec) {}

// TxSelectOk answers TxSelect.
type TxSelectOk struct{}

func (*TxSelectOk) id() MethodID  { return IDTxSelectOk }
func (*TxSelectOk) fields(*codec) {}

// TxCommit applies the transaction.
type TxCommit struct{}

func (*TxCommit) id() MethodID  { return IDTxCommit }
func (*TxCommit) fields(*codec) {}

// TxCommitOk answers TxCommit.
type TxCommitOk struct{}

func (*TxCommitOk) id() MethodID  { return IDTxCommitOk }
func (*TxCommitOk) fields(*codec) {}

// TxRollback abandons the transaction.
type TxRollback struct{}

func (*TxRollback) id() MethodID  { return IDTxRollback }
func (*TxRollback) fields(*codec) {}

// TxRollbackOk answers TxRollback.
type TxRollbackOk struct{}

func (*TxRollbackOk) id() MethodID  { return IDTxRollbackOk }
func (*TxRollbackOk) fields(*codec) {}
