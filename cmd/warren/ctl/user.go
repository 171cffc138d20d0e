package ctl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/alecthomas/kong"
)

type userCmd struct {
	List     userListCmd     `cmd:"" help:"List users with their tags and permissions."`
	Add      userAddCmd      `cmd:"" help:"Add a user, who has no permissions yet."`
	Delete   userDeleteCmd   `cmd:"" help:"Delete a user, and close that user's connections."`
	Password userPasswordCmd `cmd:"" help:"Change a user's password."`
	Tags     userTagsCmd     `cmd:"" help:"Replace a user's tags."`
	Grant    userGrantCmd    `cmd:"" help:"Set what a user may do in a vhost."`
	Revoke   userRevokeCmd   `cmd:"" help:"Take away a user's permissions in a vhost."`
	remote
}

func (*userCmd) Help() string {
	return examples("warren user add alice --tags management", "warren user grant alice --vhost shop", "warren user list")
}

func userResource(name string) resource {
	return resource{label: fmt.Sprintf("user %q", name), segments: []string{"users", name}}
}

// hashedLogin and plainLogin are the two ways to put a user. Either replaces password and tags together.
type (
	hashedLogin struct {
		Hash      string   `json:"password_hash"`
		Algorithm string   `json:"hashing_algorithm"`
		Tags      []string `json:"tags"`
	}
	plainLogin struct {
		Password string   `json:"password"`
		Tags     []string `json:"tags"`
	}
)

// splitTags also takes tags that are separated by commas. The result is never nil, which would be null in JSON.
func splitTags(tags []string) []string {
	return append([]string{}, strings.Fields(strings.ReplaceAll(strings.Join(tags, " "), ",", " "))...)
}

// loginName is the user whose password a command reads.
type loginName string

// Decode implements kong.MapperValue. It catches a password that follows the name, as it does
// in rabbitmqctl, because kong's own complaint would print it.
func (n *loginName) Decode(ctx *kong.DecodeContext) error {
	if err := ctx.Scan.PopValueInto("name", (*string)(n)); err != nil {
		return err
	}
	if ctx.Scan.Peek().IsValue() {
		return errors.New("a password cannot follow it, where other processes could see it: type it at the prompt, or send it on standard input")
	}
	return nil
}

func (n loginName) resource() resource { return userResource(string(n)) }

// putPassword reads a password and puts the user with it.
func (n loginName) putPassword(ctx context.Context, c *client, p printer, console *Console, tags []string) error {
	password, err := console.newPassword(ctx, string(n))
	if err != nil {
		return err
	}
	return put(ctx, c, p, n.resource(), plainLogin{password, splitTags(tags)})
}

type userAddCmd struct {
	Name loginName `arg:"" help:"The user's name."`
	Tags []string  `placeholder:"TAG" help:"Access to the HTTP API: management, policymaker, monitoring or administrator. AMQP needs none."`
}

func (*userAddCmd) Help() string {
	return "The password comes from a prompt, or from a line on standard input.\n\n" +
		examples("warren user add alice --tags monitoring", "warren user add shop < password.txt")
}

func (cmd *userAddCmd) Run(ctx context.Context, c *client, p printer, console *Console) error {
	// The API would replace an existing user's password and tags without a word.
	_, err := get[hashedLogin](ctx, c, cmd.Name.resource())
	switch {
	case err == nil:
		return fmt.Errorf("user %q exists already", cmd.Name)
	case !hasStatus(err, http.StatusNotFound):
		return err
	}
	return cmd.Name.putPassword(ctx, c, p, console, cmd.Tags)
}

type userPasswordCmd struct {
	Name loginName `arg:"" help:"The user's name."`
}

func (*userPasswordCmd) Help() string {
	return examples("warren user password alice", "warren user password shop < password.txt")
}

func (cmd *userPasswordCmd) Run(ctx context.Context, c *client, p printer, console *Console) error {
	login, err := get[hashedLogin](ctx, c, cmd.Name.resource())
	if err != nil {
		return err
	}
	return cmd.Name.putPassword(ctx, c, p, console, login.Tags)
}

type userTagsCmd struct {
	Name string   `arg:"" help:"The user's name."`
	Tags []string `arg:"" name:"tag" help:"management, policymaker, monitoring or administrator; '' for none."`
}

func (*userTagsCmd) Help() string {
	return examples("warren user tags alice monitoring policymaker", "warren user tags alice ''")
}

func (cmd *userTagsCmd) Run(ctx context.Context, c *client, p printer) error {
	login, err := get[hashedLogin](ctx, c, userResource(cmd.Name))
	if err != nil {
		return err
	}
	login.Tags = splitTags(cmd.Tags)
	return put(ctx, c, p, userResource(cmd.Name), login)
}

type userDeleteCmd struct {
	Name string `arg:"" help:"The user's name."`
}

func (cmd *userDeleteCmd) Run(ctx context.Context, c *client, p printer) error {
	return remove(ctx, c, p, userResource(cmd.Name))
}
