package session

import (
	"bytes"
	"cmp"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/topology"
)

// RabbitMQVersion is the version that clients are told, since some choose their behaviour by it.
const RabbitMQVersion = "4.2.0"

// handshakeFrameMax is the limit until connection.tune-ok.
const handshakeFrameMax = 16 << 10

const (
	capabilityCancelNotify = "consumer_cancel_notify"
	capabilityLoginFailure = "authentication_failure_close"
)

// greet answers the protocol header.
func (s *Session) greet(header string) {
	if header != frame.ProtocolHeader && header != "AMQP\x01\x01\x00\x09" {
		s.host.config.Log.Warn("connection refused: not AMQP 0-9-1", "peer", s.transport.Peer, "header", header)
		s.out.write([]byte(frame.ProtocolHeader))
		s.end(nil)
		return
	}
	var capabilities frame.Table
	for _, name := range []string{
		"publisher_confirms", "exchange_exchange_bindings", "basic.nack", capabilityCancelNotify, capabilityBlocked,
		"consumer_priorities", capabilityLoginFailure, "per_consumer_qos", "direct_reply_to",
	} {
		capabilities = capabilities.With(name, frame.Bool(true))
	}
	s.phase = awaitingStartOk
	s.reply(0, &frame.ConnectionStart{
		Minor: 9,
		// Celery and others choose their behaviour by product and version.
		ServerProperties: frame.Table{}.With("capabilities", capabilities.Value()).
			WithString("cluster_name", "warren").
			WithString("copyright", "Copyright the Warren authors").
			WithString("information", "Warren "+s.host.config.Version+", a broker compatible with RabbitMQ").
			WithString("platform", "Warren "+s.host.config.Version).
			WithString("product", "RabbitMQ").
			WithString("version", RabbitMQVersion),
		Mechanisms: []byte("PLAIN AMQPLAIN ANONYMOUS"),
		Locales:    []byte("en_US"),
	})
}

// handleConnection handles a method on channel 0.
func (s *Session) handleConnection(payload []byte) {
	m, err := frame.ParseMethod(payload)
	if err == nil {
		err = s.call(m)
	}
	if err != nil {
		s.fail(err, frame.PeekID(payload))
	}
}

func (s *Session) call(m frame.Method) *frame.Error {
	switch m := m.(type) {
	case *frame.ConnectionClose:
		s.end(&frame.ConnectionCloseOk{})
		return nil
	case *frame.ConnectionStartOk:
		if s.phase == awaitingStartOk {
			s.logIn(m)
			return nil
		}
	case *frame.ConnectionTuneOk:
		if s.phase == awaitingTuneOk {
			return s.tune(m)
		}
	case *frame.ConnectionOpen:
		if s.phase == awaitingOpen {
			return s.open(m)
		}
	case *frame.ConnectionUpdateSecret:
		if s.phase == running {
			s.reply(0, &frame.ConnectionUpdateSecretOk{})
			return nil
		}
	}
	if s.phase == running {
		return frame.Errorf(frame.ChannelError, "unexpected method in connection state running")
	}
	return frame.Errorf(frame.CommandInvalid, "unexpected method during the handshake")
}

func (s *Session) logIn(m *frame.ConnectionStartOk) {
	config := s.host.config
	user, password := credentials(m.Mechanism, m.Response)
	s.userName, s.mechanism, s.properties, s.access.User = user, m.Mechanism, m.ClientProperties, s.transport.User
	var slow bool
	if s.access.User == nil {
		s.access.User, slow = config.LogIn(user, password, s.transport.Peer)
	}
	if !slow {
		s.answerLogin()
		return
	}
	s.phase, s.beat.Fire = loggingIn, func() { // heartbeats have yet to need their timer
		s.answerLogin()
		s.send()
	}
	s.host.wheel.Set(&s.beat, s.host.now+LoginDelay)
	s.host.wheel.Set(&s.deadline, s.deadline.Deadline()+LoginDelay)
}

func (s *Session) answerLogin() {
	config := s.host.config
	if s.access.User != nil {
		s.phase, s.userName = awaitingTuneOk, s.access.User.Name
		s.reply(0, &frame.ConnectionTune{
			ChannelMax: uint16(config.ChannelMax), FrameMax: uint32(config.FrameMax), Heartbeat: uint16(config.Heartbeat / time.Second),
		})
		return
	}
	if !s.can(capabilityLoginFailure) {
		s.end(nil)
		return
	}
	refusal := frame.ConnectionClose(frame.Errorf(frame.AccessRefused,
		"Login was refused using authentication mechanism %s. For details see the broker logfile.", s.mechanism).Close(0))
	s.end(&refusal)
}

// can reports whether the client has announced a capability.
func (s *Session) can(capability string) bool {
	return s.properties.Get("capabilities").Table().Get(capability).True()
}

// credentials returns no user for a response that it cannot read.
func credentials(mechanism string, response []byte) (user, password string) {
	switch mechanism {
	case "PLAIN":
		if parts := bytes.SplitN(response, []byte{0}, 3); len(parts) == 3 {
			return string(parts[1]), string(parts[2])
		}
	case "AMQPLAIN":
		if fields := frame.Table(response); fields.Check() {
			return string(fields.Get("LOGIN").Data), string(fields.Get("PASSWORD").Data)
		}
	case "ANONYMOUS":
		return topology.DefaultUser, topology.DefaultPassword
	}
	return "", ""
}

func (s *Session) tune(m *frame.ConnectionTuneOk) *frame.Error {
	frameMax, channelMax := s.host.config.FrameMax, s.host.config.ChannelMax
	size := cmp.Or(int(m.FrameMax), frameMax)
	if size < frame.MinSize || size > frameMax {
		return frame.Errorf(frame.NotAllowed, "negotiated frame_max = %d is outside %d to %d", size, frame.MinSize, frameMax)
	}
	if m.ChannelMax == 0 || int(m.ChannelMax) > channelMax {
		return frame.Errorf(frame.NotAllowed, "negotiated channel_max = %d is outside 1 to %d", m.ChannelMax, channelMax)
	}
	s.phase, s.frameMax, s.channelMax = awaitingOpen, size, int(m.ChannelMax)
	s.startHeartbeat(time.Duration(m.Heartbeat) * time.Second)
	return nil
}

func (s *Session) open(m *frame.ConnectionOpen) *frame.Error {
	access, err := s.host.config.Topology.Access(s.access.User, m.Vhost)
	if err == nil {
		err = s.admit()
	}
	if err != nil {
		return err
	}
	s.setAccess(access)
	s.connectedAt = s.host.config.Clock.Wall()
	s.phase, s.channels = running, make(map[uint16]*channel)
	if s.enrol(1); s.visible() {
		s.host.totals.ConnectionsOpened++
	}
	s.host.wheel.Stop(&s.deadline)
	s.reply(0, &frame.ConnectionOpenOk{})
	return nil
}
