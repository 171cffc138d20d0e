// Package ctl is the commands that operate a running broker, Warren or RabbitMQ, over its HTTP API.
package ctl

// Commands is a part of a kong grammar. They need a context and a *Console to be bound.
type Commands struct {
	Status      statusCmd      `cmd:"" help:"Show a running broker's totals, rates and alarms."`
	Queues      queuesCmd      `cmd:"" help:"List queues with their messages and consumers."`
	Policy      policyCmd      `cmd:"" help:"List, set and delete policies."`
	User        userCmd        `cmd:"" help:"Manage users and their permissions."`
	Definitions definitionsCmd `cmd:"" help:"Export and import vhosts, users, policies, exchanges, queues and bindings."`
}

// examples formats command lines for a Help method. kong leaves indented lines as they are.
func examples(lines ...string) string {
	text := "Examples:\n"
	for _, line := range lines {
		text += "\n\t" + line
	}
	return text
}
