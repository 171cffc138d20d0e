package ctl

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

// Endpoint is the flags that say where a broker's HTTP port is, and how to log in.
type Endpoint struct {
	URL     string        `default:"http://guest:guest@127.0.0.1:15672" env:"WARREN_URL" placeholder:"URL" help:"The broker's HTTP port and a login (default: ${default}). A user without a password is asked for one."`
	CA      string        `name:"ca" env:"WARREN_CA" placeholder:"FILE" help:"Certificates to trust for https, in place of the system's."`
	Cert    string        `env:"WARREN_CERT" placeholder:"FILE" help:"Client certificate for https."`
	Key     string        `env:"WARREN_KEY" placeholder:"FILE" help:"Its private key, unless that is in the same file."`
	Timeout time.Duration `default:"2m" help:"How long to wait for each answer."`
}

// remote is the flags that every command has.
type remote struct {
	Endpoint
	JSON bool `help:"Print JSON."`
}

// ProvidePrinter implements kong's hook.
func (r *remote) ProvidePrinter(console *Console) (printer, error) {
	return printer{out: console.out, asJSON: r.JSON}, nil
}

// ProvideClient implements kong's hook.
func (r *remote) ProvideClient(ctx context.Context, console *Console) (*client, error) {
	return r.connect(ctx, console)
}

func (r *Endpoint) connect(ctx context.Context, console *Console) (*client, error) {
	base, err := parseURL(r.URL)
	if err != nil {
		return nil, err
	}
	switch {
	case r.Timeout <= 0:
		return nil, errors.New("--timeout must be positive")
	case base.Scheme != "https" && r.CA+r.Cert+r.Key != "":
		return nil, errors.New("--ca, --cert and --key need an https URL")
	}
	config, err := r.tlsConfig()
	if err != nil {
		return nil, err
	}

	login := cmp.Or(base.User, url.UserPassword("guest", "guest"))
	password, given := login.Password()
	if !given {
		if password, err = console.password(ctx, "Password for "+printable(login.Username())); err != nil {
			return nil, err
		}
	}
	base.User = nil
	return &client{
		base: strings.TrimSuffix(strings.TrimRight(base.String(), "/"), "/api"),
		user: login.Username(), password: password,
		http: &http.Client{
			Timeout:   r.Timeout,
			Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true},
			// Following one would turn a change into a GET, which would seem to succeed.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}, nil
}

// parseURL never quotes its input, in which a password may be anywhere if it is malformed.
func parseURL(text string) (*url.URL, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" ||
		strings.Contains(u.Path, "@") || strings.ContainsAny(text, "?#") {
		return nil, errors.New("--url must look like http://user:password@host:15672, with any of / ? # % in the login percent-encoded")
	}
	return u, nil
}

func (r *Endpoint) tlsConfig() (*tls.Config, error) {
	config := &tls.Config{}
	if r.CA != "" {
		pem, err := os.ReadFile(r.CA)
		if err != nil {
			return nil, fmt.Errorf("--ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--ca: %s holds no PEM certificate", r.CA)
		}
	}
	switch {
	case r.Cert != "":
		pair, err := tls.LoadX509KeyPair(r.Cert, cmp.Or(r.Key, r.Cert))
		if err != nil {
			return nil, fmt.Errorf("--cert and --key: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	case r.Key != "":
		return nil, errors.New("--key needs --cert")
	}
	return config, nil
}
