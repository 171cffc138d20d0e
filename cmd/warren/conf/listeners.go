package conf

import (
	"cmp"
	"math"
	"net"
	"net/netip"
	"strconv"
	"strings"
)

const (
	httpPort    = 15672
	httpsPort   = 15671
	metricsPort = 15692
)

func (r *reader) amqpListeners(c *Config) {
	if addresses, set := r.addresses("listeners.tcp"); set {
		c.AMQP.Addresses = addresses
	}
	c.AMQPS.Addresses, _ = r.addresses("listeners.ssl")
	r.none("ssl_options")
	c.AMQPS.TLS = r.tls("ssl_options")
}

func (r *reader) addresses(list string) (addresses []string, set bool) {
	if r.none(list) { // RabbitMQ, too, lets this win
		for _, key := range r.under(list) {
			r.take(key)
			r.ignored = append(r.ignored, key)
		}
		return nil, true
	}
	for _, key := range r.under(list) {
		s, _ := r.take(key)
		address, ok := parseAddress(s.value)
		if !ok {
			r.fail(s, "expected a port, or an IP address and a port such as 127.0.0.1:5672 or ::1:5672")
		}
		addresses = append(addresses, address)
	}
	return addresses, addresses != nil
}

// parseAddress reads a port, which means every interface, or IP:PORT, where IPv6 needs no brackets.
func parseAddress(text string) (string, bool) {
	colon := strings.LastIndex(text, ":")
	host, port := strings.Trim(text[:max(colon, 0)], "[]"), text[colon+1:]
	_, err := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(host, port), err == nil && (colon < 0 || isHost(host))
}

func isHost(text string) bool {
	_, err := netip.ParseAddr(text)
	return err == nil || text == "localhost"
}

// httpListeners follows RabbitMQ: once the file describes a management listener, there is no default one.
func (r *reader) httpListeners(c *Config) {
	var plain, secure []string
	if address, set := r.httpAddress("management.tcp", httpPort); set {
		plain = append(plain, address)
	}
	section := "management.ssl"
	wanted := len(r.under(section)) > 0
	if address, set := r.httpAddress(section, httpsPort); set || wanted {
		secure = append(secure, address)
	}
	legacy, _ := r.peek("management.listener.ssl")
	if ssl, _ := r.boolean(legacy.key); ssl {
		if wanted {
			r.fail(legacy, "cannot be combined with management.ssl, which replaces it")
		}
		address, _ := r.httpAddress("management.listener", httpsPort)
		secure, section = append(secure, address), "management.listener.ssl_opts"
	} else if address, set := r.httpAddress("management.listener", httpPort); set {
		plain = append(plain, address)
	}
	if plain != nil || secure != nil {
		c.HTTP.Addresses, c.HTTPS.Addresses = plain, secure
	}
	before := len(r.settings)
	if c.HTTPS.TLS = r.tls(section); len(r.settings) == before { // it has no TLS keys of its own
		c.HTTPS.TLS = c.AMQPS.TLS
	}
}

func (r *reader) metricsListener(c *Config) {
	address, set := r.httpAddress("prometheus.tcp", metricsPort)
	if !set {
		return
	}
	login, _ := r.peek("prometheus.authentication.enabled")
	if wanted, _ := r.boolean(login.key); wanted {
		r.fail(login, "the Prometheus port has no login: remove prometheus.tcp, and scrape /metrics on the management port")
	}
	c.Metrics.Addresses = []string{address}
}

// httpAddress is on every interface only if the file gives a port and no IP address.
func (r *reader) httpAddress(section string, defaultPort int64) (_ string, set bool) {
	ip, hasIP := r.take(section + ".ip")
	if hasIP && !isHost(ip.value) {
		r.fail(ip, "expected an IP address")
	}
	port, hasPort := r.integer(section+".port", 0, math.MaxUint16)
	if !hasPort {
		ip.value, port = cmp.Or(ip.value, loopback), defaultPort
	}
	return net.JoinHostPort(ip.value, strconv.FormatInt(port, 10)), hasIP || hasPort
}
