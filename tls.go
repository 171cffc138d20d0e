package warren

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"slices"
)

// TLS secures a Listener. Its files are PEM, and Broker.ReloadTLS reads them again.
type TLS struct {
	// CertFile holds the broker's certificate, followed by any intermediates.
	CertFile string
	// KeyFile holds its key, unencrypted. The default is CertFile.
	KeyFile string
	// CAFile holds the CAs that sign clients' certificates, and any intermediates that CertFile lacks.
	CAFile string
	// ClientCerts says whether clients show a certificate. They log in with a password either way.
	ClientCerts ClientCerts
	// MaxChain is the most certificates in a client's chain, counting its own and the root. 0 is no limit.
	MaxChain int
	// MinVersion, MaxVersion and CipherSuites are as in tls.Config.
	MinVersion, MaxVersion uint16
	CipherSuites           []uint16
}

// ClientCerts is a rule for clients' certificates. One that is shown must be signed by a CA in TLS.CAFile.
type ClientCerts uint8

// The rules, from the most lenient.
const (
	ClientCertsNone ClientCerts = iota
	ClientCertsOptional
	ClientCertsRequired
)

// UnmarshalText reads "none", "optional" or "required".
func (c *ClientCerts) UnmarshalText(text []byte) error {
	i := slices.Index([]string{"none", "optional", "required"}, string(text))
	if i < 0 {
		return fmt.Errorf("expected none, optional or required, not %q", text)
	}
	*c = ClientCerts(i)
	return nil
}

func (c ClientCerts) authType() tls.ClientAuthType {
	switch c {
	case ClientCertsNone:
		return tls.NoClientCert
	case ClientCertsOptional:
		return tls.VerifyClientCertIfGiven
	default:
		return tls.RequireAndVerifyClientCert
	}
}

// load reads the files.
func (t TLS) load() (*tls.Config, error) {
	own, err := t.loadKeyPair()
	if err != nil {
		return nil, err
	}
	cas, err := t.loadCAs()
	if err != nil {
		return nil, err
	}
	completeChain(&own, cas)
	config := &tls.Config{
		Certificates: []tls.Certificate{own},
		ClientAuth:   t.ClientCerts.authType(), ClientCAs: x509.NewCertPool(), VerifyConnection: t.checkChain,
		MinVersion: t.MinVersion, MaxVersion: t.MaxVersion, CipherSuites: t.CipherSuites,
		// Every client is checked against the CAs of the moment, and connections last too long for resuming to pay.
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
	}
	for _, ca := range cas {
		config.ClientCAs.AddCert(ca)
	}
	return config, nil
}

func (t TLS) loadKeyPair() (tls.Certificate, error) {
	if t.CertFile == "" {
		return tls.Certificate{}, errors.New("no certificate file is given")
	}
	keyFile := cmp.Or(t.KeyFile, t.CertFile)
	cert, certErr := readPEM(t.CertFile)
	key, keyErr := readPEM(keyFile)
	if err := cmp.Or(certErr, keyErr); err != nil {
		return tls.Certificate{}, err
	}
	pair, err := tls.X509KeyPair(cert, key)
	if err != nil && bytes.Contains(key, []byte("ENCRYPTED")) {
		return pair, fmt.Errorf("the key in %s is encrypted: decrypt it with `openssl pkey`", keyFile)
	} else if err != nil {
		return pair, fmt.Errorf("%s with the key in %s: %w", t.CertFile, keyFile, err)
	}
	return pair, nil
}

func (t TLS) loadCAs() (cas []*x509.Certificate, _ error) {
	if t.CAFile == "" {
		if t.ClientCerts != ClientCertsNone {
			return nil, errors.New("clients' certificates cannot be checked without a CA file")
		}
		return nil, nil
	}
	data, err := readPEM(t.CAFile)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if block.Type == "CERTIFICATE" {
			ca, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", t.CAFile, err)
			}
			cas = append(cas, ca)
		}
	}
	if cas == nil {
		return nil, fmt.Errorf("%s holds no certificate in PEM", t.CAFile)
	}
	return cas, nil
}

// readPEM drops a byte order mark, which would make package pem skip the first block.
func readPEM(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte("\ufeff")), err
}

// completeChain appends the intermediates that a lone certificate needs, as RabbitMQ does.
func completeChain(own *tls.Certificate, cas []*x509.Certificate) {
	if len(own.Certificate) > 1 {
		return
	}
	last := own.Leaf
	for range cas { // a bound, as CAs may sign each other
		i := slices.IndexFunc(cas, func(ca *x509.Certificate) bool {
			return !bytes.Equal(ca.RawSubject, ca.RawIssuer) && last.CheckSignatureFrom(ca) == nil
		})
		if i < 0 {
			return
		}
		last = cas[i]
		own.Certificate = append(own.Certificate, last.Raw)
	}
}

func (t TLS) checkChain(state tls.ConnectionState) error {
	short := func(chain []*x509.Certificate) bool { return len(chain) <= t.MaxChain }
	if t.MaxChain > 0 && len(state.VerifiedChains) > 0 && !slices.ContainsFunc(state.VerifiedChains, short) {
		return fmt.Errorf("the client's chain has more than %d certificates", t.MaxChain)
	}
	return nil
}

// ReloadTLS reads every listener's certificate, key and CAs again, for the connections to come.
// If it fails, all keep what they had.
func (b *Broker) ReloadTLS() (err error) {
	b.reloading.Lock()
	defer b.reloading.Unlock()
	fresh := make(map[*port]*tls.Config)
	for _, p := range b.ports {
		if p.TLS != nil {
			if fresh[p], err = p.TLS.load(); err != nil {
				return err
			}
		}
	}
	for p, credentials := range fresh {
		p.credentials.Store(credentials)
	}
	b.log.Info("reloaded the TLS files", "listeners", len(fresh))
	return nil
}
