// Package conf reads rabbitmq.conf and RabbitMQ's environment variables.
//
// Every key is applied, reported as ignored, or refused. Errors give the file and the line, and never a value.
package conf

import (
	"cmp"
	"errors"
	"log/slog"
	"math"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/topology"
)

const loopback = "127.0.0.1"

// Config is what the file and the environment ask for.
type Config struct {
	// Options has no listeners: they are kept by kind, so that a flag can replace a kind.
	Options                           warren.Options
	AMQP, AMQPS, HTTP, HTTPS, Metrics Ports
	LogLevel                          slog.Level
	// Ignored are the keys that have no effect on Warren, sorted.
	Ignored []string
}

// Ports are the listeners of one kind.
type Ports struct {
	Addresses []string
	TLS       warren.TLS // for the secure kinds
}

// Machine is what a configuration can refer to.
type Machine struct {
	Getenv func(name string) string
	// Memory returns the bytes of which relative thresholds are a share.
	Memory func() (uint64, error)
}

// Load reads a file, or the *.conf files of a directory, and then the environment. The path may be empty.
func Load(path string, machine Machine) (_ Config, err error) {
	var settings []setting
	if path != "" {
		if settings, err = parse(path, 0); err != nil {
			return Config{}, err
		}
	}
	var c Config
	c.AMQP.Addresses = []string{net.JoinHostPort(loopback, "5672")}
	c.HTTP.Addresses = []string{net.JoinHostPort(loopback, "15672")}
	r := newReader(settings, machine.Getenv)
	r.amqpListeners(&c)
	r.httpListeners(&c)
	r.metricsListener(&c)
	c.Options.HTTPHosts = r.list("management.allowed_hosts")
	r.firstUser(&c.Options)
	r.loopbackUsers(&c.Options)
	r.defaultQueueType()
	r.connections(&c.Options)
	r.thresholds(&c.Options, machine.Memory)
	c.Options.Definitions = cmp.Or(r.text("definitions.local.path"), r.text("load_definitions"), r.text("management.load_definitions"))
	c.LogLevel = r.logLevel()
	r.unused()
	c.Ignored = slices.Sorted(slices.Values(r.ignored))
	return c, r.err
}

// Listeners returns those of every kind.
func (c *Config) Listeners() (all []warren.Listener) {
	add := func(protocol warren.Protocol, addresses []string, tls *warren.TLS) {
		for _, address := range addresses {
			all = append(all, warren.Listener{Protocol: protocol, Address: address, TLS: tls})
		}
	}
	add(warren.AMQP, c.AMQP.Addresses, nil)
	add(warren.AMQP, c.AMQPS.Addresses, &c.AMQPS.TLS)
	add(warren.HTTP, c.HTTP.Addresses, nil)
	add(warren.HTTP, c.HTTPS.Addresses, &c.HTTPS.TLS)
	add(warren.Metrics, c.Metrics.Addresses, nil)
	return all
}

func (r *reader) firstUser(o *warren.Options) {
	if s, set := r.peek("default_pass"); set && s.clipped {
		r.fail(s, "# starts a comment: put the password in single quotes, or a space before the comment")
	} else if strings.HasPrefix(s.value, "encrypted:") {
		r.fail(s, "Warren cannot decrypt values: set RABBITMQ_DEFAULT_PASS instead")
	}
	o.DefaultUser = cmp.Or(r.getenv("RABBITMQ_DEFAULT_USER"), r.text("default_user"))
	o.DefaultPassword = cmp.Or(r.getenv("RABBITMQ_DEFAULT_PASS"), r.text("default_pass"))
	if o.DefaultUser != "" && o.DefaultUser != topology.DefaultUser && o.DefaultPassword == "" {
		// It would get guest's password, and unlike guest could log in from anywhere.
		r.err = cmp.Or(r.err, errors.New("the default user has no password: set RABBITMQ_DEFAULT_PASS or default_pass"))
	}
	o.DefaultVhost = cmp.Or(r.getenv("RABBITMQ_DEFAULT_VHOST"), r.text("default_vhost"))
	o.DefaultTags = r.tags()
	o.DefaultPermissions = r.permissions()
}

func (r *reader) loopbackUsers(o *warren.Options) {
	const list = "loopback_users"
	o.RemoteGuest = r.none(list)
	for _, key := range r.under(list) {
		confined, _ := r.boolean(key)
		if user := strings.ReplaceAll(strings.TrimPrefix(key, list+"."), `\.`, "."); user == "guest" {
			o.RemoteGuest = !confined
		} else if confined {
			o.LoopbackUsers = append(o.LoopbackUsers, user)
		}
	}
}

// tags is nil only if the file names none: switching every tag off must not make an administrator.
func (r *reader) tags() []string {
	const list = "default_user_tags"
	keys := r.under(list)
	if keys == nil {
		return nil
	}
	tags := []string{}
	for _, key := range keys {
		if on, _ := r.boolean(key); on {
			tags = append(tags, strings.TrimPrefix(key, list+"."))
		}
	}
	return tags
}

func (r *reader) permissions() *warren.Permissions {
	const section = "default_permissions"
	keys := r.under(section)
	if keys == nil {
		return nil
	}
	first, _ := r.peek(keys[0])
	pattern := func(name string) string {
		s, set := r.take(section + "." + name)
		if !set {
			r.fail(first, "%s.%s must be set too", section, name)
		}
		return s.value
	}
	return &warren.Permissions{Configure: pattern("configure"), Write: pattern("write"), Read: pattern("read")}
}

// defaultQueueType refuses to make classic queues of quorum ones, as a restart would then drop their transient messages.
func (r *reader) defaultQueueType() {
	if s, set := r.take("default_queue_type"); set && s.value != string(topology.Classic) && s.value != "rabbit_classic_queue" {
		r.fail(s, "Warren has this setting only for each vhost: give it there, and remove the line")
	}
}

func (r *reader) connections(o *warren.Options) {
	if seconds, set := r.integer("heartbeat", 0, math.MaxUint16); set {
		o.Heartbeat = cmp.Or(time.Duration(seconds)*time.Second, -1)
	}
	if n, set := r.integer("channel_max", 0, math.MaxUint16); set {
		o.ChannelMax = int(cmp.Or(n, math.MaxUint16))
	}
	if s, _ := r.peek("connection_max"); s.value == "infinity" {
		r.take(s.key)
	}
	connections, _ := r.integer("connection_max", 1, math.MaxInt32)
	o.MaxConnections, o.FrameMax = int(connections), r.frameMax()
	size, _ := r.size("max_message_size", 1, message.MaxBodySize)
	o.MaxMessageSize = int(size)
	o.HandshakeTimeout = r.milliseconds("handshake_timeout")
	o.TLSHandshakeTimeout = r.milliseconds("ssl_handshake_timeout")
	o.AckTimeout = r.milliseconds("consumer_timeout")
}

func (r *reader) frameMax() int {
	s, set := r.take("frame_max")
	if s.value == "0" {
		return 0
	}
	// Here, unlike in the thresholds, RabbitMQ's KB and MB are powers of two.
	s.value = strings.NewReplacer("kb", "kib", "mb", "mib").Replace(strings.ToLower(s.value))
	return int(r.parseSize(s, set, frame.MinSize, warren.MaxFrameMax))
}

// logLevel takes the console's level before the others, as Warren logs only there.
func (r *reader) logLevel() slog.Level {
	levels := map[string]slog.Level{
		"debug": slog.LevelDebug, "info": slog.LevelInfo, "notice": slog.LevelInfo, "warning": slog.LevelWarn,
		"error": slog.LevelError, "critical": slog.LevelError, "alert": slog.LevelError, "emergency": slog.LevelError,
		"none": math.MaxInt,
	}
	for _, key := range []string{"log.console.level", "log.file.level", "log.default.level"} {
		if level, set := choice(r, key, levels); set {
			return level
		}
	}
	return slog.LevelInfo
}
