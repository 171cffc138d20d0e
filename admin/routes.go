package admin

import "github.com/warrenmq/warren/pprof"

// routes lists everything that the port serves. Where two paths overlap, the first wins.
func routes() []route {
	policies, operatorPolicies := policyKind{operator: false}, policyKind{operator: true}
	toQueue, toExchange := bindingKind{exchange: false}, bindingKind{exchange: true}
	return []route{
		on("GET /debug/pprof", monitor, profile),
		on("GET /debug/pprof/{profile}", monitor, profile),

		on("GET /metrics", monitor, getMetrics),
		on("GET /api/shards", monitor, listShards),
		on("GET /api/overview", anyone, getOverview),
		on("GET /api/access", anyone, getAccess),
		on("GET /api/whoami", anyone, whoami),
		on("GET /api/version", anyone, getVersion),
		on("GET /api/cluster-name", anyone, getClusterName),
		on("GET /api/feature-flags", anyone, listFeatureFlags),
		on("PUT /api/feature-flags/{name}/enable", administrator, enableFeatureFlag),
		on("GET /api/nodes", monitor, listNodes),
		on("GET /api/nodes/{name}", monitor, getNode),

		on("GET /api/health/checks/alarms", anyone, checkAlarms),
		on("GET /api/health/checks/local-alarms", anyone, checkAlarms),
		on("GET /api/health/checks/virtual-hosts", anyone, checkCores),
		on("GET /api/health/checks/is-in-service", anyone, checkCores),
		on("GET /api/health/checks/ready-to-serve-clients", anyone, checkCores),
		on("GET /api/health/checks/metadata-store/initialized", anyone, checkCores),
		on("GET /api/health/checks/node-is-quorum-critical", anyone, checkQuorum),
		on("GET /api/health/checks/port-listener/{port}", anyone, checkPort),
		on("GET /api/health/checks/protocol-listener/{protocols}", anyone, checkProtocols),
		on("GET /api/health/checks/certificate-expiration/{within}/{unit}", anyone, checkCertificates),
		on("GET /api/aliveness-test/{vhost}", member, testAliveness),

		on("GET /api/vhosts", anyone, listVhosts),
		on("GET /api/vhosts/{vhost}", vhostAdministrator, getVhost),
		on("PUT /api/vhosts/{vhost}", administrator, putVhost),
		on("DELETE /api/vhosts/{vhost}", administrator, deleteVhost),

		on("GET /api/users", administrator, listUsers),
		on("GET /api/users/without-permissions", administrator, listUsersWithoutPermissions),
		on("POST /api/users/bulk-delete", administrator, deleteUsers),
		on("GET /api/users/{user}", administrator, getUser),
		on("PUT /api/users/{user}", administrator, putUser),
		on("DELETE /api/users/{user}", administrator, deleteUser),

		on("GET /api/permissions", administrator, listPermissions),
		on("GET /api/users/{user}/permissions", administrator, listPermissions),
		on("GET /api/vhosts/{vhost}/permissions", vhostAdministrator, listPermissions),
		on("GET /api/permissions/{vhost}/{user}", administrator, getPermission),
		on("PUT /api/permissions/{vhost}/{user}", administrator, putPermission),
		on("DELETE /api/permissions/{vhost}/{user}", administrator, deletePermission),

		on("GET /api/topic-permissions", administrator, listTopicPermissions),
		on("GET /api/users/{user}/topic-permissions", administrator, listTopicPermissions),
		on("GET /api/vhosts/{vhost}/topic-permissions", vhostAdministrator, listTopicPermissions),
		on("GET /api/topic-permissions/{vhost}/{user}", vhostAdministrator, listTopicPermissions),
		on("PUT /api/topic-permissions/{vhost}/{user}", administrator, putTopicPermission),
		on("DELETE /api/topic-permissions/{vhost}/{user}", administrator, deleteTopicPermissions),
		on("DELETE /api/topic-permissions/{vhost}/{user}/{exchange}", administrator, deleteTopicPermissions),

		on("GET /api/policies", anyone, policies.list),
		on("GET /api/policies/{vhost}", member, policies.list),
		on("GET /api/policies/{vhost}/{name}", policymaker, policies.get),
		on("PUT /api/policies/{vhost}/{name}", policymaker, policies.put),
		on("DELETE /api/policies/{vhost}/{name}", policymaker, policies.delete),
		on("GET /api/operator-policies", anyone, operatorPolicies.list),
		on("GET /api/operator-policies/{vhost}", member, operatorPolicies.list),
		on("GET /api/operator-policies/{vhost}/{name}", vhostAdministrator, operatorPolicies.get),
		on("PUT /api/operator-policies/{vhost}/{name}", vhostAdministrator, operatorPolicies.put),
		on("DELETE /api/operator-policies/{vhost}/{name}", vhostAdministrator, operatorPolicies.delete),

		on("GET /api/exchanges", anyone, listExchanges),
		on("GET /api/exchanges/{vhost}", member, listExchanges),
		on("GET /api/exchanges/{vhost}/{name}", member, getExchange),
		on("PUT /api/exchanges/{vhost}/{name}", member, putExchange),
		on("DELETE /api/exchanges/{vhost}/{name}", member, deleteExchange),
		on("POST /api/exchanges/{vhost}/{name}/publish", member, inTurn(publish)),

		on("GET /api/queues", anyone, listQueues),
		on("GET /api/queues/detailed", anyone, listQueues),
		on("GET /api/queues/{vhost}", member, listQueues),
		on("GET /api/queues/{vhost}/{name}", member, getQueue),
		on("PUT /api/queues/{vhost}/{name}", member, putQueue),
		on("DELETE /api/queues/{vhost}/{name}", member, deleteQueue),
		on("DELETE /api/queues/{vhost}/{name}/contents", member, purgeQueue),
		on("GET /api/queues/{vhost}/{name}/dead-letter-path", member, getDeadLetterPath),
		on("POST /api/queues/{vhost}/{name}/get", member, getMessages),
		on("GET /api/queues/{vhost}/{name}/peek", member, peek),
		on("POST /api/queues/{vhost}/{name}/replay", member, replay),

		on("GET /api/bindings", anyone, listBindings),
		on("GET /api/bindings/{vhost}", member, listBindings),
		on("GET /api/exchanges/{vhost}/{source}/bindings/source", member, listBindingsFrom),
		on("GET /api/exchanges/{vhost}/{destination}/bindings/destination", member, toExchange.listTo),
		on("GET /api/queues/{vhost}/{destination}/bindings", member, toQueue.listTo),
		on("GET /api/bindings/{vhost}/e/{source}/q/{destination}", member, toQueue.listBetween),
		on("GET /api/bindings/{vhost}/e/{source}/e/{destination}", member, toExchange.listBetween),
		on("POST /api/bindings/{vhost}/e/{source}/q/{destination}", member, toQueue.post),
		on("POST /api/bindings/{vhost}/e/{source}/e/{destination}", member, toExchange.post),
		on("GET /api/bindings/{vhost}/e/{source}/q/{destination}/{key}", member, toQueue.get),
		on("GET /api/bindings/{vhost}/e/{source}/e/{destination}/{key}", member, toExchange.get),
		on("DELETE /api/bindings/{vhost}/e/{source}/q/{destination}/{key}", member, toQueue.delete),
		on("DELETE /api/bindings/{vhost}/e/{source}/e/{destination}/{key}", member, toExchange.delete),

		on("GET /api/connections", anyone, listConnections),
		on("GET /api/vhosts/{vhost}/connections", member, listConnections),
		on("GET /api/connections/username/{user}", anyone, listUserConnections),
		on("DELETE /api/connections/username/{user}", anyone, closeUserConnections),
		on("GET /api/connections/{name}", anyone, getConnection),
		on("DELETE /api/connections/{name}", anyone, closeConnection),
		on("GET /api/connections/{name}/channels", anyone, listConnectionChannels),
		on("GET /api/channels", anyone, listChannels),
		on("GET /api/vhosts/{vhost}/channels", member, listChannels),
		on("GET /api/channels/{name}", anyone, getChannel),
		on("GET /api/consumers", anyone, listConsumers),
		on("GET /api/consumers/{vhost}", observer, listConsumers),

		on("GET /api/definitions", administrator, exportDefinitions),
		on("GET /api/definitions/{vhost}", administrator, exportVhost),
		on("POST /api/definitions", administrator, inTurn(importDefinitions)),
		on("POST /api/definitions/{vhost}", vhostAdministrator, inTurn(importDefinitions)),

		// Tools read these in passing, and are told truly that there are none.
		on("GET /api/vhost-limits", anyone, listNone),
		on("GET /api/vhost-limits/{vhost}", member, listNone),
		on("GET /api/user-limits", anyone, listNone),
		on("GET /api/user-limits/{user}", administrator, listNone),
		on("GET /api/parameters", policymaker, listNone),
		on("GET /api/parameters/{component}", policymaker, listNone),
		on("GET /api/parameters/{component}/{vhost}", policymaker, listNone),
		on("GET /api/global-parameters", policymaker, listNone),
		on("PUT /api/vhost-limits/{vhost}/{name}", administrator, unsupported("vhost limits")),
		on("PUT /api/user-limits/{user}/{name}", administrator, unsupported("user limits")),
		on("PUT /api/parameters/{component}/{vhost}/{name}", policymaker, unsupported("shovels, federation and other parameters")),
		on("PUT /api/global-parameters/{name}", administrator, unsupported("global parameters")),
	}
}

func profile(r *request) error {
	pprof.Serve(r.out, r.Request)
	return nil
}

func listNone(r *request) error { return r.answer([]struct{}{}) }

func unsupported(what string) handler {
	return func(*request) error { return badRequest("Warren does not support %s", what) }
}
