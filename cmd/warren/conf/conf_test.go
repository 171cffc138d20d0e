package conf

import (
	"crypto/tls"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/warrenmq/warren"
)

type env map[string]string

func (e env) machine() Machine {
	return Machine{Getenv: func(name string) string { return e[name] }, Memory: func() (uint64, error) { return 8 << 30, nil }}
}

func write(t *testing.T, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, text string, e env) (Config, error) {
	return Load(write(t, filepath.Join(t.TempDir(), "r.conf"), text), e.machine())
}

func mustRead(t *testing.T, text string, e env) Config {
	t.Helper()
	c, err := read(t, text, e)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func TestAFileAsPeopleSaveIt(t *testing.T) {
	want := Config{
		Options: warren.Options{
			DefaultUser: "admin", DefaultPassword: "süß#= 1", DefaultVhost: "shop", DefaultTags: []string{"monitoring"},
			DefaultPermissions: &warren.Permissions{Configure: `^shop\..*$`, Write: ".*"},
			RemoteGuest:        true, Definitions: "/etc/rabbitmq/definitions.json",
			Heartbeat: 30 * time.Second, ChannelMax: 128, FrameMax: 64 << 10, MaxMessageSize: 1 << 20,
			HandshakeTimeout: 20 * time.Second, TLSHandshakeTimeout: 2500 * time.Millisecond, AckTimeout: time.Hour,
			Memory: 1 << 30, MinFreeDisk: 2e9,
		},
		AMQP: Ports{Addresses: []string{"127.0.0.1:5672", "[::1]:5672"}},
		AMQPS: Ports{[]string{":5671"}, warren.TLS{
			CertFile: "/etc/rabbitmq/cert.pem", KeyFile: "/etc/rabbitmq/key.pem", CAFile: "/etc/rabbitmq/ca.pem",
			ClientCerts: warren.ClientCertsOptional, MaxChain: 3, MinVersion: tls.VersionTLS13, MaxVersion: tls.VersionTLS13,
		}},
		HTTPS:    Ports{[]string{"10.0.0.5:15671"}, warren.TLS{CertFile: "/etc/rabbitmq/web.pem"}},
		LogLevel: slog.LevelWarn,
		Ignored:  []string{"cluster_partition_handling", "log.console", "ssl_options.honor_cipher_order"},
	}
	data, err := os.ReadFile("testdata/rabbitmq.conf")
	if err != nil {
		t.Fatal(err)
	}
	clean := string(data)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	for name, text := range map[string]string{
		"clean":            clean,
		"BOM":              "\ufeff" + clean,
		"UTF-16":           utf16,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":               strings.ReplaceAll(clean, "\n", "\r"),
		"no final newline": strings.TrimSpace(clean),
		"indented":         strings.ReplaceAll(clean, "\n", " \n\n\t"),
		"comments":         strings.ReplaceAll(clean, "\n", " # it's = \"so\"\n"),
		"tight":            strings.ReplaceAll(clean, " = ", "="),
		"double quotes":    strings.NewReplacer("'", `"`, "= 30", `= "30"`).Replace(clean),
		"capitals":         strings.ReplaceAll(clean, "= false", "= False"),
		"repeated":         "heartbeat = 5\n" + clean,
	} {
		equal(t, name, mustRead(t, text, nil), want)
	}
}

func TestListeners(t *testing.T) {
	const amqp, http = "amqp 127.0.0.1:5672", "http 127.0.0.1:15672"
	for text, want := range map[string][]string{
		"":                     {amqp, http},
		"listeners.tcp = none": {http},
		"listeners.tcp = none\nlisteners.tcp.1 = 1":                       {http},
		"listeners.tcp.1 = 0.0.0.0:1\nlisteners.tcp.2 = :::1":             {"amqp 0.0.0.0:1", "amqp [::]:1", http},
		"listeners.ssl.1 = [::1]:1":                                       {amqp, "amqps [::1]:1", http},
		"management.tcp.port = 1":                                         {amqp, "http :1"},
		"management.tcp.ip = ::1":                                         {amqp, "http [::1]:15672"},
		"management.ssl.certfile = c":                                     {amqp, "https 127.0.0.1:15671"},
		"management.ssl.port = 2\nmanagement.tcp.port = 1":                {amqp, "http :1", "https :2"},
		"management.listener.port = 1\nmanagement.listener.ssl = true":    {amqp, "https :1"},
		"management.listener.port = 1\nmanagement.listener.ip = 10.0.0.1": {amqp, "http 10.0.0.1:1"},
	} {
		c := mustRead(t, text, nil)
		var got []string
		for _, l := range c.Listeners() {
			got = append(got, l.Scheme()+" "+l.Address)
		}
		equal(t, text, got, want)
	}
}

func TestHTTPSWithoutTLSKeysUsesThoseOfAMQPS(t *testing.T) {
	c := mustRead(t, "management.ssl.port = 1\nssl_options.certfile = c\nssl_options.verify = verify_peer", nil)
	equal(t, "TLS", c.HTTPS.TLS, warren.TLS{CertFile: "c", ClientCerts: warren.ClientCertsRequired})
}

func TestCiphersAndVersionsOnlyNarrow(t *testing.T) {
	const all13 = "ciphers.a=TLS_AES_128_GCM_SHA256 ciphers.b=TLS_AES_256_GCM_SHA384 ciphers.c=TLS_CHACHA20_POLY1305_SHA256"
	for keys, want := range map[string]warren.TLS{
		"versions.1=tlsv1.2 versions.2=tlsv1.1": {MinVersion: tls.VersionTLS12, MaxVersion: tls.VersionTLS12},
		all13:                                   {MinVersion: tls.VersionTLS13},
		all13 + " ciphers.d=ECDHE-RSA-CHACHA20-POLY1305": {
			CipherSuites: []uint16{tls.TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256},
		},
		"ciphers.1=ECDHE-ECDSA-AES256-GCM-SHA384 ciphers.2=DHE-RSA-AES256-GCM-SHA384 ciphers.3=ECDHE-RSA-AES128-SHA": {
			MaxVersion:   tls.VersionTLS12,
			CipherSuites: []uint16{tls.TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384, tls.TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA},
		},
	} {
		equal(t, keys, mustRead(t, strings.ReplaceAll(" "+keys, " ", "\nssl_options."), nil).AMQPS.TLS, want)
	}
}

func TestOptions(t *testing.T) {
	for text, want := range map[string]warren.Options{
		"heartbeat = 0":                           {Heartbeat: -1},
		"channel_max = 0":                         {ChannelMax: 65535},
		"loopback_users = none":                   {RemoteGuest: true},
		`loopback_users.a\.b = true`:              {LoopbackUsers: []string{"a.b"}},
		"loopback_users.guest = true":             {},
		"default_user_tags.administrator = false": {DefaultTags: []string{}},
		"management.load_definitions = d":         {Definitions: "d"},
		"disk_free_limit.relative = 1.5":          {MinFreeDisk: 12 << 30},
		"disk_free_limit.absolute = 0":            {MinFreeDisk: 1},

		"management.allowed_hosts.1 = a\nmanagement.allowed_hosts = b, c":           {HTTPHosts: []string{"a", "b", "c"}},
		"definitions.import_backend = local_filesystem\ndefinitions.local.path = d": {Definitions: "d"},
		"connection_max = 500":      {MaxConnections: 500},
		"connection_max = infinity": {},
		"vm_memory_high_watermark.absolute = 1GiB\nvm_memory_high_watermark.relative = 0.9":      {Memory: 512 << 20},
		"vm_memory_high_watermark.absolute = 4Gi\nvm_memory_high_watermark_paging_ratio = 0.75":  {Memory: 3 << 30},
		"vm_memory_high_watermark.relative = 0.5\ntotal_memory_available_override_value = 400MB": {Memory: 100e6},
	} {
		equal(t, text, mustRead(t, text, nil).Options, want)
	}
}

func TestTheEnvironmentWinsOverTheFile(t *testing.T) {
	const text = "default_user = file\ndefault_pass = file\ndefault_vhost = $(TEAM)-1"
	e := env{"TEAM": "red", "RABBITMQ_DEFAULT_USER": "u", "RABBITMQ_DEFAULT_PASS": "p"}
	equal(t, "some", mustRead(t, text, e).Options, warren.Options{DefaultUser: "u", DefaultPassword: "p", DefaultVhost: "red-1"})
	e["RABBITMQ_DEFAULT_VHOST"] = "v"
	equal(t, "vhost", mustRead(t, text, e).Options.DefaultVhost, "v")
}

func TestOnlyGuestMayHaveTheWellKnownPasswordUnasked(t *testing.T) {
	for text, e := range map[string]env{"default_user = ann": nil, "": {"RABBITMQ_DEFAULT_USER": "ann", "RABBITMQ_DEFAULT_PASS": ""}} {
		if _, err := read(t, text, e); err == nil || !strings.Contains(err.Error(), "has no password") {
			t.Errorf("%q with %v: got %v", text, e, err)
		}
	}
	mustRead(t, "default_user = guest", nil)
	mustRead(t, "default_user = ann", env{"RABBITMQ_DEFAULT_PASS": "secret"})
}

func TestADefaultQueueTypeIsNotIgnored(t *testing.T) {
	mustRead(t, "default_queue_type = classic", nil)
	if _, err := read(t, "default_queue_type = quorum", nil); err == nil || !strings.Contains(err.Error(), "for each vhost") {
		t.Errorf("got %v", err)
	}
}

func TestThePackagedFilesOpenOnlyWhatTheySay(t *testing.T) {
	for file, want := range map[string][]string{
		"warren.conf":    {"127.0.0.1:5672", "127.0.0.1:15672"},
		"container.conf": {":5672", ":15672"},
	} {
		c, err := Load(filepath.Join("..", "packaging", file), env{}.machine())
		equal(t, file+": error", err, nil)
		equal(t, file+": ports", append(c.AMQP.Addresses, c.HTTP.Addresses...), want)
		equal(t, file+": remote guest", c.Options.RemoteGuest, false)
	}
}

func TestDirectoriesAndIncludes(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "10.conf"), "default_user = early\ndefault_pass = p\ninclude *.inc")
	write(t, filepath.Join(dir, "20.conf"), "default_user = late")
	included := write(t, filepath.Join(dir, "a.inc"), "default_vhost = included")
	c, err := Load(dir, env{}.machine())
	equal(t, "error", err, nil)
	equal(t, "options", c.Options, warren.Options{DefaultUser: "late", DefaultPassword: "p", DefaultVhost: "included"})

	write(t, included, "include a.inc")
	if _, err := Load(dir, env{}.machine()); err == nil || !strings.Contains(err.Error(), "cycle") {
		t.Errorf("a cycle gave %v", err)
	}
}

func TestRefusalsGiveTheLineAndNoValue(t *testing.T) {
	const weaker = "would weaken security"
	for line, want := range map[string]string{
		"hunter2":                          "expected key = value",
		"default_pass hunter2=":            "expected key = value",
		"[{rabbit, [{pass, hunter2}]}].":   "Erlang syntax",
		"default_pass =":                   "missing",
		"default_pass = ''":                "empty",
		"default_pass = 'hunter2":          "quote",
		"default_pass = hunter2#1":         "single quotes",
		"default_pass = encrypted:hunter2": "cannot decrypt",
		"default_pass = $(hunter2)":        "not set",
		"heartbeat = hunter2":              "whole number",
		"channel_max = 65536":              "from 0 to 65535",
		"disk_free_limit.absolute = 1,5GB": "expected a size",
		"disk_free_limit.relative = NaN":   "expected a number",
		"listeners.tcp = 5672":             "expected none",
		"listeners.tcp.1 = hunter2:1":      "expected a port",
		"management.tcp.ip = hunter2":      "expected an IP",
		"default_permissions.read = .*":    "must be set too",
		"ssl_option.verify = verify_peer":  "unknown key",
		"ssl_options.verify = true":        "expected verify_none or verify_peer",
		"include absent.conf":              "no file matches",

		"ssl_options.fail_if_no_peer_cert = true":           "would let any client in",
		"management.listener.ssl_opts.verify = verify_peer": "needs management.listener.ssl",
		"ssl_options.versions.1 = tlsv1.1":                  "only tlsv1.2 and tlsv1.3",
		"ssl_options.ciphers.1 = TLS_AES_256_GCM_SHA384":    "cannot be limited",
		"ssl_options.ciphers.1 = RC4-SHA":                   "none of the listed",
		"auth_backends.1 = ldap":                            weaker,
		"auth_backends.1.authz = http":                      weaker,
		"auth_ldap.dn_lookup_bind.password = hunter2":       weaker,
		"auth_mechanisms.1 = EXTERNAL":                      weaker,
		"proxy_protocol = true":                             weaker,
		"ssl_options.crl_check = peer":                      weaker,
		"ssl_options.key.RSAPrivateKey = hunter2":           weaker,
		"credential_validator.min_length = 12":              weaker,
		"management.oauth_enabled = true":                   weaker,
		"definitions.import_backend = https":                weaker,
	} {
		_, err := read(t, "# first\n"+line, nil)
		if err == nil {
			t.Errorf("%q was accepted", line)
			continue
		}
		has := func(part string) bool { return strings.Contains(err.Error(), part) }
		if !has("r.conf:2: ") || !has(want) || slices.ContainsFunc([]string{"hunter2", "\n"}, has) {
			t.Errorf("%q gave %q, want its place and %q", line, err, want)
		}
	}
}
