package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/cmd/warren/conf"
	"github.com/warrenmq/warren/cmd/warren/flagtype"
)

// serveCmd leaves a flag that is not given nil or zero, so that the file can decide.
type serveCmd struct {
	Config      flagtype.Path `help:"A rabbitmq.conf, or a directory of *.conf files. Flags win over it." placeholder:"FILE"`
	Data        string        `default:"${data}" help:"Directory for definitions and messages (default: ${default})." placeholder:"DIR" type:"path"`
	Definitions flagtype.Path `help:"Definitions to import at every start: a JSON file, or a directory of them." placeholder:"FILE"`
	Memory      flagtype.Size `help:"Memory for messages, past which queues page to disk (default: 256MiB, less in a small container)." placeholder:"SIZE"`
	MinFreeDisk flagtype.Size `help:"Free disk space below which publishers are blocked (default: 256MiB, less on a small disk)." placeholder:"SIZE"`
	Shards      *int          `help:"Number of shards (default: one for each processor that the broker may use)." placeholder:"N"`
	Pin         string        `default:"auto" enum:"auto,on,off" help:"Bind each shard to a processor: auto, on or off. auto does unless the processors are shared."`
	LogLevel    *slog.Level   `help:"Least level to log: debug, info, warn or error (default: info)." placeholder:"LEVEL"`

	AMQP    addresses `group:"Listeners" help:"Addresses for AMQP, with commas between, or none (default: 127.0.0.1:5672). Port 0 picks a free port." name:"amqp" placeholder:"HOST:PORT"`
	AMQPS   addresses `group:"Listeners" help:"The same for AMQP over TLS (default: none)." name:"amqps" placeholder:"HOST:PORT"`
	HTTP    addresses `group:"Listeners" help:"The same for HTTP (default: 127.0.0.1:15672)." name:"http" placeholder:"HOST:PORT"`
	HTTPS   addresses `group:"Listeners" help:"The same for HTTP over TLS (default: none)." name:"https" placeholder:"HOST:PORT"`
	Metrics addresses `group:"Listeners" help:"The same for a port with /metrics alone and no login (default: none). The HTTP port has them behind its login." placeholder:"HOST:PORT"`

	TLS tlsFlags `embed:"" group:"TLS, for --amqps and --https (SIGHUP reads the files again)" prefix:"tls-"`
}

// Help implements kong's hook.
func (*serveCmd) Help() string {
	return `With no flags it listens on loopback, for the user guest with the password guest. To make another
user at the first start, set RABBITMQ_DEFAULT_USER and RABBITMQ_DEFAULT_PASS.

Examples:

	warren serve
	warren serve --amqp :5672 --data /srv/warren --memory 1GiB
	warren serve --amqp none --amqps :5671 --tls-cert cert.pem --tls-key key.pem
	warren serve --config rabbitmq.conf --definitions definitions.json`
}

type tlsFlags struct {
	Cert        flagtype.Path       `help:"The broker's certificate, followed by any intermediates, in PEM." placeholder:"FILE"`
	Key         flagtype.Path       `help:"Its key, in PEM (default: in the certificate's file)." placeholder:"FILE"`
	ClientCA    flagtype.Path       `help:"The CAs that sign clients' certificates, in PEM." name:"client-ca" placeholder:"FILE"`
	ClientCerts *warren.ClientCerts `help:"Whether clients show a certificate: none, optional or required (default: required with --tls-client-ca)." placeholder:"MODE"`
}

// addresses is nil if its flag is not given, and empty for "none".
type addresses []string

// UnmarshalText implements encoding.TextUnmarshaler.
func (a *addresses) UnmarshalText(text []byte) error {
	if *a = strings.Split(string(text), ","); string(text) == "none" {
		*a = addresses{}
	}
	return nil
}

// Validate implements kong's hook.
func (c *serveCmd) Validate() error {
	if c.Shards != nil && (*c.Shards < 1 || *c.Shards > warren.MaxShards) {
		return fmt.Errorf("--shards must be from 1 to %d", warren.MaxShards)
	}
	if c.Data == "" {
		return errors.New("--data must name a directory")
	}
	return nil
}

// configure lays the flags over the environment and the file.
func (c *serveCmd) configure() (conf.Config, error) {
	config, err := conf.Load(string(c.Config), conf.Machine{Getenv: os.Getenv, Memory: totalMemory})
	if err != nil {
		return config, err
	}
	c.AMQP.replace(&config.AMQP)
	c.AMQPS.replace(&config.AMQPS)
	c.HTTP.replace(&config.HTTP)
	c.HTTPS.replace(&config.HTTPS)
	c.Metrics.replace(&config.Metrics)
	c.TLS.apply(&config.AMQPS.TLS)
	c.TLS.apply(&config.HTTPS.TLS)
	if c.LogLevel != nil {
		config.LogLevel = *c.LogLevel
	}
	o := &config.Options
	o.DataDir = c.Data
	o.Definitions = cmp.Or(string(c.Definitions), o.Definitions)
	o.Memory = cmp.Or(int64(c.Memory), o.Memory)
	o.MinFreeDisk = cmp.Or(int64(c.MinFreeDisk), o.MinFreeDisk)
	if o.Listeners = config.Listeners(); len(o.Listeners) == 0 {
		return config, errors.New("every listener is switched off")
	}
	if c.TLS != (tlsFlags{}) && len(config.AMQPS.Addresses)+len(config.HTTPS.Addresses) == 0 {
		return config, errors.New("the --tls flags would protect nothing: add --amqps or --https")
	}
	return config, nil
}

func (a addresses) replace(ports *conf.Ports) {
	if a != nil {
		ports.Addresses = a
	}
}

func (f tlsFlags) apply(t *warren.TLS) {
	if f.Cert != "" { // the file's key belongs to another certificate
		t.CertFile, t.KeyFile = string(f.Cert), ""
	}
	t.KeyFile = cmp.Or(string(f.Key), t.KeyFile)
	if f.ClientCA != "" {
		t.CAFile, t.ClientCerts = string(f.ClientCA), warren.ClientCertsRequired
	}
	if f.ClientCerts != nil {
		t.ClientCerts = *f.ClientCerts
	}
}

// totalMemory is the container's limit, or else the machine's memory.
func totalMemory() (uint64, error) {
	return memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
}
