package wire

import (
	"cmp"
	"errors"
	"net"
	"net/url"
	"strings"
)

// Address says where a broker is and how to log in.
type Address struct {
	secure         bool
	host, port     string
	vhost          string
	user, password string
}

// ParseAddress reads an amqp or amqps URL. Its errors never quote the URL, which may hold a password.
func ParseAddress(raw string) (Address, error) {
	u, err := url.Parse(raw)
	// An @ after the host means that a password's / ? or # ended the host early.
	if err != nil || u.Opaque != "" || strings.Contains(u.EscapedPath()+u.RawQuery+u.Fragment, "@") {
		return Address{}, errors.New("malformed URL: expected amqp://USER:PASSWORD@HOST:PORT/VHOST, with special characters percent-encoded")
	}
	a := Address{
		host:  cmp.Or(u.Hostname(), "localhost"),
		vhost: cmp.Or(strings.TrimPrefix(u.Path, "/"), "/"),
		user:  "guest", password: "guest",
	}
	switch u.Scheme {
	case "amqp":
		a.port = cmp.Or(u.Port(), "5672")
	case "amqps":
		a.port, a.secure = cmp.Or(u.Port(), "5671"), true
	default:
		return Address{}, errors.New("a URL must start with amqp:// or amqps://")
	}
	if u.User != nil {
		a.user = u.User.Username()
		a.password, _ = u.User.Password()
	}
	return a, nil
}

// Secure reports whether connections use TLS.
func (a Address) Secure() bool { return a.secure }

// String returns the host, the port and any vhost but the default, and never the login.
func (a Address) String() string {
	if a.vhost == "/" {
		return a.hostPort()
	}
	return a.hostPort() + "/" + url.PathEscape(a.vhost)
}

// URL returns the whole address, password included, for another client to dial.
func (a Address) URL() string {
	scheme := "amqp"
	if a.secure {
		scheme = "amqps"
	}
	return scheme + "://" + url.UserPassword(a.user, a.password).String() + "@" + a.hostPort() + "/" + url.PathEscape(a.vhost)
}

func (a Address) hostPort() string { return net.JoinHostPort(a.host, a.port) }
