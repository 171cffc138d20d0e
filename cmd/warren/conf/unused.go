package conf

import (
	"path"
	"slices"
	"strings"
)

// A guard is a protection that Warren lacks. Its keys stop the start, unless their value asks for nothing.
type guard struct {
	keys     string // patterns for path.Match
	harmless string // values
	reason   string
}

func guards() []guard {
	return []guard{
		{
			"auth_backends.* http_dispatch.auth_backends.*", "internal rabbit_auth_backend_internal",
			"Warren has only the internal backend",
		},
		{"auth_ldap.* auth_http.* auth_oauth2.* auth_cache.*", "", "Warren has only the internal backend"},
		// ANONYMOUS tries guest's well-known password, so offering it gives nothing that PLAIN does not.
		{"auth_mechanisms.*", "PLAIN AMQPLAIN ANONYMOUS", "Warren has only PLAIN, AMQPLAIN and ANONYMOUS"},
		{"management.oauth_enabled management.disable_basic_auth", "false", "the HTTP API has only basic authentication"},
		{"proxy_protocol", "false", "Warren would take the proxy's address for the client's"},
		{"*.crl_check", "false", "Warren does not check revocation lists"},
		{"trust_store.*", "", "Warren trusts by CA only"},
		{"*.psk_identity", "", "Warren has no pre-shared keys"},
		{"ssl_options.cert ssl_options.key.* *.ssl_opts.cert *.ssl_opts.key.*", "", "use certfile and keyfile"},
		{"*.ssl_opts.certfile *.ssl_opts.keyfile *.ssl_opts.verify", "", "it needs management.listener.ssl = true"},
		{"credential_validator.*", "rabbit_credential_validator_accept_everything", "Warren has no rules for new passwords"},
		{
			"password_hashing_module", "rabbit_password_hashing_sha256 rabbit_password_hashing_md5",
			"Warren hashes new passwords with SHA-256",
		},
		{"management.restrictions.operator_policy_changes.disabled", "false", "Warren cannot lock operator policies"},
		{"management.hsts.* management.csp.* management.headers.*", "", "Warren's HTTP headers cannot be changed"},
		{"definitions.import_backend", "local_filesystem local", "Warren loads definitions only from files"},
		{"definitions.https.url", "", "Warren loads definitions only from files"},
	}
}

// inapplicable are RabbitMQ's keys that can be ignored safely. A key that is in neither list stops
// the start, as on RabbitMQ: it may be a misspelling of one that protects something.
const inapplicable = `
	cluster_* distribution.* net_ticktime node_tags.* raft.* metadata_store.* mnesia_* mirroring_* delegate_count
	queue_*_locator quorum_queue.* classic_queue.* queue_types.* queue_index_* exchange_types.*
	lazy_queue_* message_store_* message_interceptors.* vhost_restart_strategy prevent_startup_if_node_was_reset
	deprecated_features.* collect_statistics* background_gc_* hipe_compile erlang.* default_worker_pool_size
	sysmon_handler.* credentials_obfuscation.* socket_writer.* num_acceptors.* tcp_listen_options tcp_listen_options.*
	reverse_dns_lookups memory_monitor_interval vm_memory_calculation_strategy product.* motd_file log.*

	initial_frame_max channel_max_per_node consumer_max_per_channel session_max_per_connection link_max_per_session
	ranch_connection_max vhost_max runtime_parameters.* default_limits.* default_policies.*
	default_users.* anonymous_login_* definitions.skip_if_unchanged definitions.hashing.* definitions.tls.*

	ssl_cert_login_* ssl_allow_poodle_attack ssl_options.crl_sources.* *.honor_cipher_order *.honor_ecc_order
	*.reuse_sessions *.secure_renegotiate *.client_renegotiation *.dh *.dhfile *.log_alert *.log_level
	*.bypass_pem_cache *.password

	management.*.compress management.*_timeout management.*.max_keepalive management.*.backlog management.http.*
	management.http_log_dir management.path_prefix management.cors.* management.rates_mode management.oauth_*
	management.sample_retention_policies.* management.disable_stats management.enable_queue_totals
	management.db_cache_multiplier management.delegate_count management.restrictions.*
	management.require_auth_for_api_reference management_agent.*

	prometheus.* stream.* mqtt.* stomp.* web_mqtt.* web_stomp.* amqp1_0.* shovel.* federation.* tracing.*
	event_exchange.* aws.*
`

func matches(patterns, key string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		match, _ := path.Match(pattern, key)
		return match
	})
}

// unused decides on the settings that nothing has taken.
func (r *reader) unused() {
	guards := guards()
	for _, s := range r.settings {
		i := slices.IndexFunc(guards, func(g guard) bool { return matches(g.keys, s.key) })
		switch {
		case i >= 0 && !slices.Contains(strings.Fields(guards[i].harmless), s.value):
			r.fail(s, "not supported, and ignoring it would weaken security: %s", guards[i].reason)
		case i >= 0: // it asks for what Warren does anyway
		case matches(inapplicable, s.key):
			r.ignored = append(r.ignored, s.key)
		default:
			r.fail(s, "unknown key")
		}
	}
}
