package management

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"fmt"
	"hash"
	"slices"
	"testing"

	rabbithole "github.com/michaelklishin/rabbit-hole/v3"
)

// saltedHash returns a password_hash: the salt, and then the digest of the salt and the password.
func saltedHash(h hash.Hash, salt []byte, password string) string {
	h.Write(salt)
	h.Write([]byte(password))
	return base64.StdEncoding.EncodeToString(h.Sum(slices.Clone(salt)))
}

// logsIn checks the login on both protocols.
func (s scene) logsIn(want bool) {
	s.t.Helper()
	if err := second(s.dial()); (err == nil) != want {
		s.t.Errorf("AMQP login with password %q: error %v, want success %v", s.password, err, want)
	}
	s.get("whoami").is(map[bool]int{true: 200, false: 401}[want])
}

func TestUsers(t *testing.T) {
	s := newScene(t)
	name := s.reserve("users")
	path := "users/" + name
	s.get(path).isMissing()
	s.put(path, `{"password":"secret"}`).isBad()
	s.put(path, `{"password":"secret","tags":"management, mine"}`).is(201)
	s.get(path).has(`{"name":"` + name + `","tags":["management","mine"],"password":"<null>","hashing_algorithm":"rabbit_password_hashing_sha256"}`)
	s.as(name, "secret").get("whoami").has(`{"name":"{u}","tags":["management","mine"]}`)
	s.put(path, `{"password":"secret","tags":["monitoring"]}`).is(204)
	s.get("users").has(`["…",{"name":"` + name + `","tags":["monitoring"]}]`)
	must(s.hole().PutUser(name, rabbithole.UserSettings{Password: "secret", Tags: rabbithole.UserTags{"policymaker"}}))(t)
	s.holds(must(s.as(name, "secret").hole().Whoami())(t), `{"name":"`+name+`"}`)
	s.put(path, `{"password":"secret","tags":""}`).is(204)
	s.get(path).has(`{"tags":[]}`)
	s.delete(path).is(204)
	s.delete(path).isMissing()
}

func TestChangingAPassword(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser("management"), ".*", ".*", ".*")
	u.logsIn(true)
	open := u.connect()
	s.put("users/"+u.user, `{"password":"nëw:one","tags":"management"}`).is(204)
	u.logsIn(false)
	u.as(u.user, "nëw:one").logsIn(true)
	open.queue("still-open", nil)

	s.put("users/"+u.user, `{"password_hash":"","tags":"management"}`).is(204)
	u.as(u.user, "nëw:one").logsIn(false)
	u.as(u.user, "").logsIn(false)
}

func TestStoredHashIsRabbitMQs(t *testing.T) {
	s := newScene(t)
	u := s.newUser("")
	stored := must(s.hole().GetUser(u.user))(t).PasswordHash
	if raw := must(base64.StdEncoding.DecodeString(stored))(t); len(raw) < 4 || stored != saltedHash(sha256.New(), raw[:4], u.password) {
		t.Errorf("%q is not a salted SHA-256 of the password", stored)
	}
	if other := must(s.hole().GetUser(s.newUser("").user))(t).PasswordHash; other == stored {
		t.Error("two users with one password have the same hash")
	}
}

func TestPasswordHashes(t *testing.T) {
	for algorithm, h := range map[string]hash.Hash{"sha256": sha256.New(), "sha512": sha512.New(), "md5": md5.New()} {
		t.Run(algorithm, func(t *testing.T) {
			s := newScene(t)
			u := s.as(s.reserve("users"), "moved in")
			stored := saltedHash(h, []byte("salt"), u.password)
			user := fmt.Sprintf(`{"password_hash":%q,"hashing_algorithm":"rabbit_password_hashing_%s","tags":["management"]}`, stored, algorithm)
			s.put("users/"+u.user, user).is(201)
			s.get("users/" + u.user).has(user)
			s.grant(u, "", "", "").logsIn(true)
			u.as(u.user, stored).logsIn(false)
		})
	}
}

func TestPermissionEndpoints(t *testing.T) {
	s := newScene(t)
	u := s.newUser("")
	path := "permissions/{v}/" + u.user
	s.get(path).isMissing()
	s.put(path, `{"configure":"","write":"","read":""}`).is(201)
	s.put(path, `{"configure":"^c","write":"^w","read":"^r"}`).is(204)
	permission := u.expand(`{"user":"{u}","vhost":"{v}","configure":"^c","write":"^w","read":"^r"}`)
	s.get(path).has(permission)
	s.get("users/" + u.user + "/permissions").has(`[` + permission + `]`)
	s.get("vhosts/{v}/permissions").has(`["…",` + permission + `]`)
	s.holds(must(s.hole().ListPermissions())(t), `["…",`+permission+`]`)

	s.put(path, `{"configure":"(","write":"","read":""}`).isBad()
	s.put(path, `{"configure":""}`).isBad()
	s.put(path+"-none", `{"configure":"","write":"","read":""}`).isBad()
	s.put("permissions/{v}-none/"+u.user, `{"configure":"","write":"","read":""}`).isBad()
	s.delete(path).is(204)
	s.delete(path).isMissing()
}

func TestTopicPermissionEndpoints(t *testing.T) {
	s := newScene(t)
	u := s.newUser("")
	path := "topic-permissions/{v}/" + u.user
	s.get(path).isMissing()
	s.put(path, `{"exchange":"amq.topic","write":"","read":""}`).is(201)
	s.put(path, `{"exchange":"amq.topic","write":"^w","read":"^r"}`).is(204)
	permission := u.expand(`{"user":"{u}","vhost":"{v}","exchange":"amq.topic","write":"^w","read":"^r"}`)
	for _, list := range []string{path, "users/" + u.user + "/topic-permissions", "vhosts/{v}/topic-permissions"} {
		s.get(list).has(`[` + permission + `]`)
	}
	s.holds(must(s.hole().ListTopicPermissions())(t), `["…",`+permission+`]`)
	s.put(path, `{"exchange":"amq.topic","write":"(","read":""}`).isBad()

	must(s.hole().UpdateTopicPermissionsIn(s.vhost, u.user, rabbithole.TopicPermissions{Exchange: "other"}))(t)
	must(s.hole().DeleteTopicPermissionsIn(s.vhost, u.user, "other"))(t)
	s.get(path).has(`[` + permission + `]`)
	s.delete(path).is(204)
	s.get(path).isMissing()
}

func TestDeletingAUser(t *testing.T) {
	s := newScene(t)
	u := s.grant(s.newUser("management"), ".*", ".*", ".*")
	c, bystander := u.connect(), s.connect()
	c.queue("q", nil, "a")
	s.await("connections/username/"+u.user, `["<object>"]`)
	c.closedBy(func() { s.delete("users/" + u.user).is(204) }, "320 CONNECTION_FORCED - user '{u}' is deleted")
	u.logsIn(false)
	bystander.yields("q", "a")

	s.put("users/"+u.user, `{"password":"secret","tags":""}`).is(201)
	s.get("users/" + u.user + "/permissions").has(`[]`)
}
