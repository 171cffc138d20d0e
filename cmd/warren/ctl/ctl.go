// Package ctl is the commands that operate a running broker, Warren or RabbitMQ, over its HTTP API.
package ctl

import (
	"errors"
	"strings"

	"github.com/alecthomas/kong"
)

// Commands is a part of a kong grammar. They need a context and a *Console to be bound.
type Commands struct {
	Status      statusCmd      `cmd:"" help:"Show a running broker's totals, rates and alarms."`
	Queues      queuesCmd      `cmd:"" help:"List queues with their messages and consumers."`
	Peek        peekCmd        `cmd:"" help:"Show a queue's messages without taking them."`
	Replay      replayCmd      `cmd:"" help:"Move dead letters back to the queues that they died in."`
	Policy      policyCmd      `cmd:"" help:"List, set and delete policies."`
	User        userCmd        `cmd:"" help:"Manage users and their permissions."`
	Definitions definitionsCmd `cmd:"" help:"Export and import vhosts, users, policies, exchanges, queues and bindings."`
}

// Redact replaces kong's complaint about a surplus argument, which quotes it, where that is likely
// to be a secret: a password given as rabbitmqctl takes it, or a URL without its flag.
func Redact(err error) error {
	parse, ok := errors.AsType[*kong.ParseError](err)
	if !ok || parse.Context == nil || parse.Context.Selected() == nil || !strings.HasPrefix(err.Error(), "unexpected argument") {
		return err
	}
	switch parse.Context.Selected().Target.Interface().(type) {
	case userAddCmd, userPasswordCmd:
		return errors.New("a password cannot be an argument, which other processes can see: type it at the prompt, or send it on standard input")
	case statusCmd:
		return errors.New("status takes no argument: name the broker with --url")
	}
	return err
}

// examples formats command lines for a Help method. kong leaves indented lines as they are.
func examples(lines ...string) string {
	text := "Examples:\n"
	for _, line := range lines {
		text += "\n\t" + line
	}
	return text
}
