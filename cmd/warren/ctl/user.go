package ctl

import (
	"context"
	"fmt"
	"net/http"
	"strings"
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

// putPassword reads a password and puts the user with it.
func putPassword(ctx context.Context, c *client, p printer, console *Console, name string, tags []string) error {
	password, err := console.newPassword(ctx, name)
	if err != nil {
		return err
	}
	return put(ctx, c, p, userResource(name), plainLogin{password, splitTags(tags)})
}

type userAddCmd struct {
	Name string   `arg:"" help:"The user's name."`
	Tags []string `placeholder:"TAG" help:"Access to the HTTP API: management, policymaker, monitoring or administrator. AMQP needs none."`
}

func (*userAddCmd) Help() string {
	return "The password comes from a prompt, or from a line on standard input.\n\n" +
		examples("warren user add alice --tags monitoring", "warren user add shop < password.txt")
}

func (cmd *userAddCmd) Run(ctx context.Context, c *client, p printer, console *Console) error {
	// The API would replace an existing user's password and tags without a word.
	_, err := get[hashedLogin](ctx, c, userResource(cmd.Name))
	switch {
	case err == nil:
		return fmt.Errorf("user %q exists already", cmd.Name)
	case !hasStatus(err, http.StatusNotFound):
		return err
	}
	return putPassword(ctx, c, p, console, cmd.Name, cmd.Tags)
}

type userPasswordCmd struct {
	Name string `arg:"" help:"The user's name."`
}

func (*userPasswordCmd) Help() string {
	return examples("warren user password alice", "warren user password shop < password.txt")
}

func (cmd *userPasswordCmd) Run(ctx context.Context, c *client, p printer, console *Console) error {
	login, err := get[hashedLogin](ctx, c, userResource(cmd.Name))
	if err != nil {
		return err
	}
	return putPassword(ctx, c, p, console, cmd.Name, login.Tags)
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

func (*userDeleteCmd) Help() string {
	return examples("warren user delete alice")
}

func (cmd *userDeleteCmd) Run(ctx context.Context, c *client, p printer) error {
	return remove(ctx, c, p, userResource(cmd.Name))
}
