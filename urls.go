package warren

import (
	"net"
	"net/netip"
	"net/url"
)

// URL returns the address at which a client on this machine can connect, with the default
// login and vhost of its Options. It is that of the first AMQP listener, and empty if there is none.
func (b *Broker) URL() string { return first(b.URLs(AMQP)) }

// HTTPURL returns the address of the first HTTP listener, with the default login, or "" if there is none.
func (b *Broker) HTTPURL() string { return first(b.URLs(HTTP)) }

func first(urls []*url.URL) string {
	if len(urls) == 0 {
		return ""
	}
	return urls[0].String()
}

// URLs returns the addresses of all the listeners of a protocol, in the order of the Options.
func (b *Broker) URLs(protocol Protocol) (urls []*url.URL) {
	for _, p := range b.ports {
		if p.Protocol == protocol {
			u := &url.URL{Scheme: p.Scheme(), User: b.login, Host: p.localAddress()}
			switch protocol {
			case AMQP:
				u.Path, u.RawPath = "/"+b.vhost, "/"+url.PathEscape(b.vhost)
			case Metrics:
				u.User, u.Path = nil, "/metrics"
			}
			urls = append(urls, u)
		}
	}
	return urls
}

// localAddress returns where a client on this machine reaches the port.
func (p *port) localAddress() string {
	addr := *p.socket.Addr().(*net.TCPAddr)
	if asked, _ := netip.ParseAddrPort(p.Address); asked.Addr() == netip.IPv6Unspecified() {
		addr.IP = net.IPv6loopback
	} else if addr.IP.IsUnspecified() {
		addr.IP = net.IPv4(127, 0, 0, 1)
	}
	return addr.String()
}
