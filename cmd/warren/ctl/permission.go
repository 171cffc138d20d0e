package ctl

import (
	"context"
	"fmt"
)

// permission is a topic permission if it has an exchange.
type permission struct {
	User      string `json:"user"`
	Vhost     string `json:"vhost"`
	Exchange  string `json:"exchange,omitempty"`
	Configure string `json:"configure"`
	Write     string `json:"write"`
	Read      string `json:"read"`
}

// grantee is the arguments that pick a permission.
type grantee struct {
	Name  string `arg:"" help:"The user's name."`
	Vhost string `default:"/" help:"The vhost."`
	// Topic is a pointer so that an empty one, as from an unset shell variable, is not taken for the whole vhost.
	Topic *string `placeholder:"EXCHANGE" xor:"topic" help:"Act on the limit on routing keys at this topic exchange. Without a limit, all keys are allowed."`
}

func (g grantee) resource() resource {
	whose := fmt.Sprintf("permissions of user %q in vhost %q", g.Name, g.Vhost)
	if g.Topic == nil {
		return resource{label: whose, segments: []string{"permissions", g.Vhost, g.Name}}
	}
	return resource{label: fmt.Sprintf("topic %s for exchange %q", whose, *g.Topic), segments: []string{"topic-permissions", g.Vhost, g.Name}}
}

type userGrantCmd struct {
	grantee
	Configure *string `placeholder:"REGEXP" xor:"topic" help:"Names that the user may declare and delete."`
	Write     *string `placeholder:"REGEXP" help:"Exchanges to publish to, and destinations to bind. With --topic, routing keys to publish."`
	Read      *string `placeholder:"REGEXP" help:"Queues to consume and purge, and sources to bind. With --topic, routing keys to bind."`
}

func (*userGrantCmd) Help() string {
	return "This replaces what the user had. With no pattern it allows everything; with any, the others allow nothing.\n\n" + examples(
		"warren user grant alice --vhost shop",
		`warren user grant worker --read '^jobs\.'`,
		`warren user grant sensor --topic amq.topic --write '^{username}\.'`,
	)
}

func (cmd *userGrantCmd) Run(ctx context.Context, c *client, p printer) error {
	pattern := func(flag *string) string {
		switch {
		case flag != nil:
			return *flag
		case cmd.Configure == nil && cmd.Write == nil && cmd.Read == nil:
			return ".*"
		}
		return ""
	}
	granted := permission{User: cmd.Name, Vhost: cmd.Vhost, Configure: pattern(cmd.Configure), Write: pattern(cmd.Write), Read: pattern(cmd.Read)}
	if cmd.Topic != nil {
		granted.Exchange = *cmd.Topic
	}
	return put(ctx, c, p, cmd.resource(), granted)
}

type userRevokeCmd struct{ grantee }

func (*userRevokeCmd) Help() string {
	return examples("warren user revoke alice --vhost shop", "warren user revoke sensor --topic amq.topic")
}

func (cmd *userRevokeCmd) Run(ctx context.Context, c *client, p printer) error {
	r := cmd.resource()
	if cmd.Topic != nil {
		r.segments = append(r.segments, *cmd.Topic)
	}
	return remove(ctx, c, p, r)
}
