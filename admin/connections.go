package admin

import (
	"cmp"
	"crypto/tls"
	"slices"
	"time"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/admin/internal/listing"
	"github.com/warrenmq/warren/netpoll/session"
)

type connection struct{ *session.ConnectionInfo }

type connectionBrief struct {
	Name     string `json:"name"`
	PeerHost string `json:"peer_host"`
	PeerPort uint16 `json:"peer_port"`
}

type connectionView struct {
	connectionBrief
	Host             string         `json:"host"`
	Port             uint16         `json:"port"`
	Node             string         `json:"node"`
	User             string         `json:"user"`
	Vhost            string         `json:"vhost"`
	Type             string         `json:"type"`
	Protocol         string         `json:"protocol"`
	State            string         `json:"state"`
	Mechanism        string         `json:"auth_mechanism"`
	ClientProperties jsonform.Table `json:"client_properties"`
	ProvidedName     string         `json:"user_provided_name,omitempty"`
	ConnectedAt      int64          `json:"connected_at"`
	Channels         int            `json:"channels"`
	ChannelMax       int            `json:"channel_max"`
	FrameMax         int            `json:"frame_max"`
	Heartbeat        int64          `json:"timeout"`
	Received         int64          `json:"recv_oct"`
	ReceivedRate     rateView       `json:"recv_oct_details"`
	Sent             int64          `json:"send_oct"`
	SentRate         rateView       `json:"send_oct_details"`
	tlsView
}

type tlsView struct {
	Secure      bool   `json:"ssl"`
	Version     string `json:"ssl_protocol,omitempty"`
	Cipher      string `json:"ssl_cipher,omitempty"`
	PeerSubject string `json:"peer_cert_subject,omitempty"`
	PeerIssuer  string `json:"peer_cert_issuer,omitempty"`
}

func viewTLS(state *tls.ConnectionState) tlsView {
	if state == nil {
		return tlsView{}
	}
	view := tlsView{Secure: true, Cipher: tls.CipherSuiteName(state.CipherSuite)}
	view.Version = map[uint16]string{tls.VersionTLS12: "tlsv1.2", tls.VersionTLS13: "tlsv1.3"}[state.Version]
	if len(state.PeerCertificates) > 0 {
		view.PeerSubject, view.PeerIssuer = state.PeerCertificates[0].Subject.String(), state.PeerCertificates[0].Issuer.String()
	}
	return view
}

func (c connection) brief() connectionBrief {
	return connectionBrief{c.Name(), c.Peer.Addr().String(), c.Peer.Port()}
}

func (c connection) providedName() string { return c.ClientProperties.Get("connection_name").String() }

func (c connection) state() string {
	switch {
	case c.Blocked:
		return "blocked"
	case c.Throttled:
		return "flow"
	}
	return "running"
}

func (a *api) viewConnection(c connection) connectionView {
	return connectionView{
		connectionBrief: c.brief(), Host: c.Local.Addr().String(), Port: c.Local.Port(), Node: a.node, User: c.UserName, Vhost: c.Vhost,
		Type: "network", Protocol: "AMQP 0-9-1", State: c.state(), Mechanism: c.Mechanism,
		ClientProperties: jsonform.Table(c.ClientProperties), ProvidedName: c.providedName(),
		ConnectedAt: c.ConnectedAt.UnixMilli(), Channels: len(c.Channels), ChannelMax: c.ChannelMax, FrameMax: c.FrameMax,
		Heartbeat: int64(c.Heartbeat / time.Second), tlsView: viewTLS(c.TLS),
		Received: c.Received.Total, ReceivedRate: viewRate(c.Received), Sent: c.Sent.Total, SentRate: viewRate(c.Sent),
	}
}

func (a *api) allConnections() []connection {
	infos := a.Cores.Connections()
	connections := make([]connection, len(infos))
	for i := range infos {
		connections[i] = connection{&infos[i]}
	}
	return connections
}

// connections returns those that the user may see, narrowed to the vhost and the user that the path names, if any.
func (r *request) connections() []connection {
	user := r.PathValue("user")
	return slices.DeleteFunc(r.allConnections(), func(c connection) bool {
		return r.checkOwner(c.UserName, r.isMonitor()) != nil || r.vhost != nil && c.Vhost != r.vhost.Name || user != "" && c.UserName != user
	})
}

// checkOwner refuses another user's connection or channel to whoever is not privileged.
func (r *request) checkOwner(owner string, privileged bool) error {
	return refuseUnless(privileged || owner == r.user.Name, notYours)
}

func (r *request) findConnection(privileged bool) (connection, error) {
	for _, c := range r.allConnections() {
		if c.Name() == r.PathValue("name") {
			return c, r.checkOwner(c.UserName, privileged)
		}
	}
	return connection{}, notFound()
}

func listConnections(r *request) error {
	return answerList(r, listing.List[connection]{
		Items: r.connections(),
		Name:  func(c connection) (string, string) { return c.Vhost, c.Name() },
		Alias: connection.providedName,
		View:  func(connections []connection) []any { return listing.Views(connections, r.viewConnection) },
	})
}

func listUserConnections(r *request) error {
	if err := r.checkOwner(r.PathValue("user"), r.isMonitor()); err != nil {
		return err
	}
	return listConnections(r)
}

func getConnection(r *request) error {
	c, err := r.findConnection(r.isMonitor())
	if err != nil {
		return err
	}
	return r.answer(r.viewConnection(c))
}

func closeConnection(r *request) error {
	c, err := r.findConnection(r.isAdministrator())
	if err != nil {
		return err
	}
	return r.closeAll(c)
}

func closeUserConnections(r *request) error {
	user := r.PathValue("user")
	if err := r.checkOwner(user, r.isAdministrator()); err != nil {
		return err
	}
	return r.closeAll(slices.DeleteFunc(r.allConnections(), func(c connection) bool { return c.UserName != user })...)
}

func (r *request) closeAll(connections ...connection) error {
	for _, c := range connections {
		r.Cores.CloseConnection(c.ID, cmp.Or(r.Header.Get("X-Reason"), "Closed via management plugin"))
	}
	return r.done(false)
}
