// Package tlstest makes certificates for tests.
package tlstest

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// Identity is a certificate and its key, in memory and as PEM files.
type Identity struct {
	tls.Certificate
	CertFile, KeyFile string

	t testing.TB
}

// NewCA returns a root.
func NewCA(t testing.TB) *Identity { return (&Identity{t: t}).sign(true) }

// Intermediate returns a CA that id has signed.
func (id *Identity) Intermediate() *Identity { return id.sign(true) }

// Issue returns an identity for a client, or for a server on loopback.
func (id *Identity) Issue() *Identity { return id.sign(false) }

// Pool returns a pool that trusts id alone.
func (id *Identity) Pool() *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(id.Leaf)
	return pool
}

// Client returns the configuration of a client that trusts id, and shows as, unless that is nil.
func (id *Identity) Client(as *Identity) *tls.Config {
	config := &tls.Config{RootCAs: id.Pool(), ServerName: "localhost"}
	if as != nil { // whichever CAs the server names
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &as.Certificate, nil }
	}
	return config
}

// Overwrite saves id in the files of old, as a renewal does.
func (id *Identity) Overwrite(old *Identity) {
	key, err := x509.MarshalPKCS8PrivateKey(id.PrivateKey)
	id.check(err)
	id.check(os.WriteFile(old.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
	id.check(os.WriteFile(old.CertFile, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: id.Leaf.Raw}), 0o600))
}

func (id *Identity) sign(isCA bool) *Identity {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	id.check(err)
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: rand.Text()},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(24 * time.Hour),
		DNSNames: []string{"localhost"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1), net.IPv6loopback},
		IsCA: isCA, BasicConstraintsValid: true,
	}
	parent, signer := id.Leaf, id.PrivateKey
	if parent == nil {
		parent, signer = template, key
	}
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key.Public(), signer)
	id.check(err)
	leaf, err := x509.ParseCertificate(der)
	id.check(err)
	dir := id.t.TempDir()
	signed := &Identity{
		Certificate: tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf},
		CertFile:    filepath.Join(dir, "cert.pem"), KeyFile: filepath.Join(dir, "key.pem"), t: id.t,
	}
	signed.Overwrite(signed)
	return signed
}

func (id *Identity) check(err error) {
	if err != nil {
		id.t.Fatal(err)
	}
}
