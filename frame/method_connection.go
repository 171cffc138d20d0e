package frame

// ConnectionStart opens the handshake.
type ConnectionStart struct {
	Major            uint8
	Minor            uint8
	ServerProperties Table
	Mechanisms       []byte
	Locales          []byte
}

func (*ConnectionStart) id() MethodID { return IDConnectionStart }
func (m *ConnectionStart) fields(c *codec) {
	c.octet(&m.Major)
	c.octet(&m.Minor)
	c.table(&m.ServerProperties)
	c.longstr(&m.Mechanisms)
	c.longstr(&m.Locales)
}

// ConnectionStartOk carries the login.
type ConnectionStartOk struct {
	ClientProperties Table
	Mechanism        string
	Response         []byte
	Locale           string
}

func (*ConnectionStartOk) id() MethodID { return IDConnectionStartOk }
func (m *ConnectionStartOk) fields(c *codec) {
	c.table(&m.ClientProperties)
	c.shortstr(&m.Mechanism)
	c.longstr(&m.Response)
	c.shortstr(&m.Locale)
}

// ConnectionSecure is a further login challenge.
type ConnectionSecure struct{ Challenge []byte }

func (*ConnectionSecure) id() MethodID      { return IDConnectionSecure }
func (m *ConnectionSecure) fields(c *codec) { c.longstr(&m.Challenge) }

// ConnectionSecureOk answers ConnectionSecure.
type ConnectionSecureOk struct{ Response []byte }

func (*ConnectionSecureOk) id() MethodID      { return IDConnectionSecureOk }
func (m *ConnectionSecureOk) fields(c *codec) { c.longstr(&m.Response) }

// ConnectionTune offers limits, with the heartbeat in seconds.
type ConnectionTune struct {
	ChannelMax uint16
	FrameMax   uint32
	Heartbeat  uint16
}

func (*ConnectionTune) id() MethodID { return IDConnectionTune }
func (m *ConnectionTune) fields(c *codec) {
	c.short(&m.ChannelMax)
	c.long(&m.FrameMax)
	c.short(&m.Heartbeat)
}

// ConnectionTuneOk settles the limits.
type ConnectionTuneOk struct {
	ChannelMax uint16
	FrameMax   uint32
	Heartbeat  uint16
}

func (*ConnectionTuneOk) id() MethodID { return IDConnectionTuneOk }
func (m *ConnectionTuneOk) fields(c *codec) {
	c.short(&m.ChannelMax)
	c.long(&m.FrameMax)
	c.short(&m.Heartbeat)
}

// ConnectionOpen chooses the vhost.
type ConnectionOpen struct{ Vhost string }

func (*ConnectionOpen) id() MethodID { return IDConnectionOpen }
func (m *ConnectionOpen) fields(c *codec) {
	c.name(&m.Vhost)
	c.shortstr(new(string))
	c.octet(new(uint8))
}

// ConnectionOpenOk answers ConnectionOpen.
type ConnectionOpenOk struct{}

func (*ConnectionOpenOk) id() MethodID    { return IDConnectionOpenOk }
func (*ConnectionOpenOk) fields(c *codec) { c.shortstr(new(string)) }

// ConnectionClose ends a connection.
type ConnectionClose Close

func (*ConnectionClose) id() MethodID      { return IDConnectionClose }
func (m *ConnectionClose) fields(c *codec) { (*Close)(m).fields(c) }

// ConnectionCloseOk answers ConnectionClose.
type ConnectionCloseOk struct{}

func (*ConnectionCloseOk) id() MethodID  { return IDConnectionCloseOk }
func (*ConnectionCloseOk) fields(*codec) {}

// ConnectionBlocked tells a publisher that it is no longer read.
type ConnectionBlocked struct{ Reason string }

func (*ConnectionBlocked) id() MethodID      { return IDConnectionBlocked }
func (m *ConnectionBlocked) fields(c *codec) { c.shortstr(&m.Reason) }

// ConnectionUnblocked lifts ConnectionBlocked.
type ConnectionUnblocked struct{}

func (*ConnectionUnblocked) id() MethodID  { return IDConnectionUnblocked }
func (*ConnectionUnblocked) fields(*codec) {}

// ConnectionUpdateSecret renews a credential.
type ConnectionUpdateSecret struct {
	Secret []byte
	Reason string
}

func (*ConnectionUpdateSecret) id() MethodID { return IDConnectionUpdateSecret }
func (m *ConnectionUpdateSecret) fields(c *codec) {
	c.longstr(&m.Secret)
	c.shortstr(&m.Reason)
}

// ConnectionUpdateSecretOk answers ConnectionUpdateSecret.
type ConnectionUpdateSecretOk struct{}

func (*ConnectionUpdateSecretOk) id() MethodID  { return IDConnectionUpdateSecretOk }
func (*ConnectionUpdateSecretOk) fields(*codec) {}
