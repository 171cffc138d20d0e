package conf

import (
	"crypto/tls"
	"math"
	"slices"
	"strings"

	"github.com/warrenmq/warren"
)

// tls reads a section such as ssl_options.
func (r *reader) tls(section string) warren.TLS {
	t := warren.TLS{
		CertFile: r.text(section + ".certfile"),
		KeyFile:  r.text(section + ".keyfile"),
		CAFile:   r.text(section + ".cacertfile"),
	}
	t.ClientCerts = r.clientCerts(section)
	if depth, set := r.integer(section+".depth", 0, math.MaxUint8); set {
		t.MaxChain = int(depth) + 2 // the depth counts neither the client's certificate nor the root
	}
	r.versions(section, &t)
	r.ciphers(section, &t)
	return t
}

func (r *reader) clientCerts(section string) warren.ClientCerts {
	verify, _ := choice(r, section+".verify", map[string]bool{"verify_peer": true, "verify_none": false})
	s, _ := r.peek(section + ".fail_if_no_peer_cert")
	switch required, set := r.boolean(s.key); {
	case verify && (required || !set):
		return warren.ClientCertsRequired
	case verify:
		return warren.ClientCertsOptional
	case required:
		r.fail(s, "would let any client in without %s.verify = verify_peer", section)
	}
	return warren.ClientCertsNone
}

func (r *reader) versions(section string, t *warren.TLS) {
	keys := r.under(section + ".versions")
	if len(keys) == 0 {
		return
	}
	first, _ := r.peek(keys[0])
	var usable []uint16
	for _, key := range keys {
		words := map[string]uint16{"tlsv1.3": tls.VersionTLS13, "tlsv1.2": tls.VersionTLS12, "tlsv1.1": 0, "tlsv1": 0}
		if version, _ := choice(r, key, words); version != 0 {
			usable = append(usable, version)
		} else {
			r.ignored = append(r.ignored, key)
		}
	}
	if usable == nil {
		r.fail(first, "Warren speaks only tlsv1.2 and tlsv1.3, and neither is listed")
		return
	}
	t.MinVersion, t.MaxVersion = slices.Min(usable), slices.Max(usable)
}

// ciphers narrows the suites, and the versions with them: one that has no suite is not offered.
func (r *reader) ciphers(section string, t *warren.TLS) {
	keys := r.under(section + ".ciphers")
	if len(keys) == 0 {
		return
	}
	first, _ := r.peek(keys[0])
	modern := make(map[uint16]bool)
	for _, key := range keys {
		switch suite := findSuite(r.text(key)); {
		case suite == nil:
			r.ignored = append(r.ignored, key)
		case slices.Contains(suite.SupportedVersions, tls.VersionTLS13):
			modern[suite.ID] = true
		default:
			t.CipherSuites = append(t.CipherSuites, suite.ID)
		}
	}
	const suitesOfTLS13 = 3 // crypto/tls offers all or none
	offers12 := t.MinVersion != tls.VersionTLS13 && len(t.CipherSuites) > 0
	offers13 := t.MaxVersion != tls.VersionTLS12 && len(modern) > 0
	switch {
	case offers13 && len(modern) < suitesOfTLS13:
		r.fail(first, "TLS 1.3 cannot be limited to some suites: list TLS_AES_128_GCM_SHA256, TLS_AES_256_GCM_SHA384 and TLS_CHACHA20_POLY1305_SHA256, or none of them")
	case !offers12 && !offers13:
		r.fail(first, "Warren has none of the listed suites for the allowed versions")
	case !offers12:
		t.MinVersion = tls.VersionTLS13
	case !offers13:
		t.MaxVersion = tls.VersionTLS12
	}
}

// findSuite takes IANA's name or OpenSSL's, and returns nil for a suite that is unknown or insecure.
func findSuite(name string) *tls.CipherSuite {
	openSSL := strings.NewReplacer("TLS_", "", "_WITH", "", "AES_", "AES", "_CBC", "", "POLY1305_SHA256", "POLY1305", "_", "-")
	for _, suite := range tls.CipherSuites() {
		if name == suite.Name || name == openSSL.Replace(suite.Name) {
			return suite
		}
	}
	return nil
}
