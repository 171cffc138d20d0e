package admin

import (
	"slices"

	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/topology"
)

func whoami(r *request) error {
	return r.answer(struct {
		Name     string        `json:"name"`
		Tags     jsonform.Tags `json:"tags"`
		Internal bool          `json:"is_internal_user"`
	}{r.user.Name, r.user.Tags, true})
}

func answerUsers(r *request, users []*topology.User) error {
	return answerEach(r, users, func(u *topology.User) (string, string) { return "", u.Name }, definitions.DescribeUser)
}

func listUsers(r *request) error { return answerUsers(r, slices.Collect(r.Topology.Users())) }

func listUsersWithoutPermissions(r *request) error {
	return answerUsers(r, slices.DeleteFunc(slices.Collect(r.Topology.Users()), func(u *topology.User) bool {
		return slices.Collect(u.Permissions()) != nil
	}))
}

func getUser(r *request) error {
	u := r.Topology.User(r.PathValue("user"))
	if u == nil {
		return notFound()
	}
	return r.answer(definitions.DescribeUser(u))
}

func putUser(r *request) error {
	var body definitions.User
	if err := r.decode(&body); err != nil {
		return err
	}
	if body.Tags == nil {
		return badRequest("tags_not_present")
	}
	body.Name = r.short("user")
	created, refusal := body.Put(r.Topology)
	if refusal != nil {
		return refusal
	}
	return r.commit(created)
}

func deleteUser(r *request) error { return r.commitDelete(r.Topology.DeleteUser(r.PathValue("user"))) }

func deleteUsers(r *request) error {
	var body struct {
		Users *[]string `json:"users"`
	}
	if err := r.decode(&body); err != nil {
		return err
	}
	if err := jsonform.Require(jsonform.Has("users", body.Users)); err != nil {
		return err
	}
	for _, name := range *body.Users {
		r.Topology.DeleteUser(name)
	}
	return r.commit(false)
}
