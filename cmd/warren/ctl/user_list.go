package ctl

import (
	"cmp"
	"context"
	"slices"
	"strings"
)

type userListCmd struct{}

// user leaves out the password's hash, so that it cannot be printed.
type user struct {
	Name             string       `json:"name"`
	Tags             []string     `json:"tags"`
	Permissions      []permission `json:"permissions"`
	TopicPermissions []permission `json:"topic_permissions"`
}

func (*userListCmd) Help() string {
	return examples("warren user list", "warren user list --json")
}

func (*userListCmd) Run(ctx context.Context, c *client, p printer) error {
	users, err := get[[]user](ctx, c, collection("users", nil))
	if err != nil {
		return err
	}
	plain, err := permissionsByUser(ctx, c, "permissions")
	if err != nil {
		return err
	}
	topic, err := permissionsByUser(ctx, c, "topic-permissions")
	if err != nil {
		return err
	}
	for i, u := range users {
		users[i].Permissions = append([]permission{}, plain[u.Name]...)
		users[i].TopicPermissions = append([]permission{}, topic[u.Name]...)
	}
	return show(p, users, userRows)
}

func permissionsByUser(ctx context.Context, c *client, list string) (map[string][]permission, error) {
	permissions, err := get[[]permission](ctx, c, collection(list, nil))
	byUser := map[string][]permission{}
	for _, p := range permissions {
		byUser[p.User] = append(byUser[p.User], p)
	}
	return byUser, err
}

func userRows(users []user) [][]string {
	rows := [][]string{{"USER", "TAGS", "VHOST", "TOPIC", "CONFIGURE", "WRITE", "READ"}}
	for _, u := range users {
		permissions := slices.Concat(u.Permissions, u.TopicPermissions)
		if len(permissions) == 0 {
			permissions = []permission{{}}
		}
		for _, p := range permissions {
			cells := []string{u.Name, strings.Join(u.Tags, ","), p.Vhost, p.Exchange, p.Configure, p.Write, p.Read}
			for i := range cells {
				cells[i] = cmp.Or(cells[i], none)
			}
			rows = append(rows, cells)
		}
	}
	return rows
}
