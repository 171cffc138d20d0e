package ctl

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	queueHeader  = "VHOST NAME TYPE READY UNACKED CONSUMERS IN/S OUT/S POLICY "
	policyHeader = "VHOST NAME KIND PATTERN APPLY-TO PRIORITY DEFINITION "
	userHeader   = "USER TAGS VHOST TOPIC CONFIGURE WRITE READ "
	guestRow     = " guest administrator / - .* .* .*"
)

func TestStatus(t *testing.T) {
	o := newOperator(t)
	_, _, err := o.fill("q", 3).Get("q", false)
	succeed(t, err)
	o.sees("status", `Broker Warren … Listeners …amqp 127.0.0.1:… Clients 1 connections, 1 channels, 0 consumers
		Topology … exchanges, 1 queues Messages 2 ready, 1 unacknowledged Rates … Node … Memory … Disk …B`)
	o.sees("status --json", `{ "product_name": "Warren", …"messages_ready": 2, …"nodes": [… }`)

	o.typing("secret").sees("user add viewer --tags management", "…")
	o.as("viewer:secret").sees("status", "Broker … out")
}

func TestQueues(t *testing.T) {
	o := newOperator(t)
	o.sees("queues --json", "[]")
	o.fill("b", 10)
	o.fill("a", 2)
	_, _, err := o.fill("c", 3).Get("c", false)
	succeed(t, err)
	o.addVhost("empty")
	o.sees("policy set p ^b max-length=99", "…")

	o.sees("queues", queueHeader+"/ a classic 2 0 0 … - / b classic 10 0 0 … p / c classic 2 1 0 … -")
	o.sees("queues --sort messages", queueHeader+"/ b … / c … / a …")
	o.sees("queues --sort ready", queueHeader+"/ b … / a … / c …")
	o.sees("queues --vhost empty", queueHeader)
	for line, want := range map[string]string{"queues --sort unacked --limit 1": "c", "queues ^[bx] --vhost / --limit 5": "b"} {
		if out := o.sees(line+" --json", `[ { "vhost": "/", "name": "`+want+`", … } ]`); strings.Count(out, "vhost") != 1 {
			t.Errorf("%s lists more than %s", line, want)
		}
	}
	o.fails("queues --vhost none", `queues of vhost "none": not found`)
	o.fails("queues (", "missing closing )")
}

func TestQueuesBeyondTheLargestPage(t *testing.T) {
	o := newOperator(t)
	queues := make([]string, 1001)
	for i := range queues {
		queues[i] = fmt.Sprintf(`{"name":"q%d","durable":true}`, i)
	}
	o.typing(`{"queues":[`+strings.Join(queues, ",")+`]}`).sees("definitions import - --vhost /", "Imported the definitions.")
	if rows := strings.Count(o.sees("queues", "…"), "\n") - 1; rows != len(queues) {
		t.Errorf("%d rows, want %d", rows, len(queues))
	}
}

func TestControlCharactersAreEscaped(t *testing.T) {
	o := newOperator(t)
	o.fill("red\x1b[31m\tcell\u202e", 0)
	o.fill("grüße", 0)
	o.sees("queues", queueHeader+`/ grüße … / "red\x1b[31m\tcell\u202e" classic …`)
	o.fails("policy delete \x1b[2J\n", `policy "\x1b[2J\n"`)
}

func TestPolicies(t *testing.T) {
	o := newOperator(t)
	o.sees("policy list --json", "[]")
	o.sees("policy set a/b ^x max-length=5", `Created policy "a/b" in vhost "/".`)
	o.sees("policy set a/b ^(?!y) message-ttl=1m30s max-length-bytes=2KiB dead-letter-exchange= dead-letter-routing-key=7 overflow=drop-head --priority=-1 --json",
		`{ "done": "Updated policy \"a/b\" in vhost \"/\"", "left_out": [] }`)
	o.sees(`policy set .. "" {"max-length":9007199254740993} --operator --apply-to queues`, `Created operator policy ".." in vhost "/".`)
	o.sees("policy list", policyHeader+`
		/ a/b policy ^(?!y) all -1 dead-letter-exchange="" dead-letter-routing-key="7" max-length-bytes=2048 message-ttl=90000 overflow="drop-head"
		/ .. operator "" queues 0 max-length=9007199254740993`)
	o.sees("policy list --json", `[ …"operator": false, …"message-ttl": 90000, …"operator": true, … ]`)

	o.fails("policy delete ..", "not found")
	o.sees("policy delete .. --operator", `Deleted operator policy ".." in vhost "/".`)
	o.sees("policy delete a/b", `Deleted policy "a/b" in vhost "/".`)
	o.sees("policy list --vhost /", policyHeader)
	o.sees("policy set mirror . ha-mode=all", `Created policy "mirror" in vhost "/", but left out: …ha-mode…`)
}

func TestBadPolicies(t *testing.T) {
	o := newOperator(t)
	for settings, want := range map[string]string{
		"max-length":             "not key=value",
		"expires=1 expires=2":    "given twice",
		"expires=soon":           "expected whole milliseconds",
		"message-ttl=1us":        "expected whole milliseconds",
		"max-length-bytes=large": "expected bytes",
		`{"expires":`:            "not a valid JSON object",
		"max-priority=5":         "max-priority",
		"max-length=-1":          "(400)",
		"expires=1 --vhost none": "(404)",
		`expires=1 --vhost ""`:   "a name cannot be empty",
	} {
		o.fails("policy set p . "+settings, want)
	}
}

func TestPasswordAndTagsChangeApart(t *testing.T) {
	o := newOperator(t)
	o.typing("first\r\n").sees("user add alice --tags management,mine", `Created user "alice".`)
	o.as("alice:first").sees("queues", queueHeader)
	o.typing("hunter2").fails("user add alice", "exists already")

	o.typing("sec ond\n").sees("user password alice", `Updated user "alice".`)
	o.sees("user list", userHeader+"alice management,mine - - - - -"+guestRow)
	o.as("alice:first").fails("queues", "401")

	o.sees("user tags alice administrator", `Updated user "alice".`)
	o.as("alice").typing("sec ond\n").sees("user list", userHeader+"alice administrator …")
	o.sees(`user tags alice ""`, `Updated user "alice".`)
	if out := o.sees("user list --json", `[ { "name": "alice", "tags": [], "permissions": [], …`); strings.Contains(out, "hash") {
		t.Errorf("the list shows hashes: %s", out)
	}

	o.sees("user delete alice", `Deleted user "alice".`)
	o.fails("user delete alice", `user "alice": not found`)
	o.fails("user tags alice management", "not found")
	o.typing("hunter2").fails("user password alice", "not found")
}

func TestBadPasswords(t *testing.T) {
	o := newOperator(t)
	o.fails("user add alice --tags management hunter2", "a password cannot be an argument")
	o.fails("user password guest hunter2", "a password cannot be an argument")
	o.fails("status http://guest:hunter2@127.0.0.1:1", "name the broker with --url")
	o.fails("user add alice", "no password was given")
	o.typing("hunter2\xff").fails("user add alice", "not valid UTF-8")
	o.sees("user list", userHeader+guestRow)
}

func TestGrantAndRevoke(t *testing.T) {
	o := newOperator(t)
	o.typing("secret").sees("user add alice", "…")
	o.sees("user grant alice", `Created permissions of user "alice" in vhost "/".`)
	o.sees("user list", userHeader+"alice - / - .* .* .*"+guestRow)
	o.sees("user grant alice --read ^r", "Updated …")
	o.sees("user grant alice --topic one --write ^w", "Created …")
	o.sees("user grant alice --topic two", "…")
	o.sees("user revoke alice --topic two", "Deleted topic …")
	o.fails(`user revoke alice --topic ""`, "a name cannot be empty")
	o.sees("user list", userHeader+"alice - / - - - ^r alice - / one - ^w -"+guestRow)
	o.sees("user revoke alice", "Deleted …")
	o.sees("user list", userHeader+"alice - / one - ^w -"+guestRow)

	o.fails("user grant alice --topic one --configure .", "can't be used together")
	o.fails("user grant alice --read (", "(400)")
	o.fails("user grant nobody", "(400)")
}

func TestDefinitionsMoveToAnotherBroker(t *testing.T) {
	from := newOperator(t)
	from.fill("q", 0)
	from.typing("secret").sees("user add alice --tags administrator", "…")
	file := filepath.Join(t.TempDir(), "saved.json")
	succeed(t, os.WriteFile(file, nil, 0o644))
	from.sees("definitions export "+file, "Exported definitions to "+file+".")
	info, err := os.Stat(file)
	succeed(t, err)
	if info.Mode() != 0o600 {
		t.Errorf("the export has mode %v", info.Mode())
	}
	from.as("guest:wrong").fails("definitions export "+file, "401")
	contents := from.sees("definitions export - --vhost /", "{ … }")

	t.Run("whole", func(t *testing.T) {
		to := newOperator(t)
		to.sees("definitions import "+file, "Imported the definitions.")
		to.as("alice:secret").sees("user list", userHeader+"alice …")
		to.sees("queues", queueHeader+"/ q …")
	})
	t.Run("one vhost", func(t *testing.T) {
		to := newOperator(t)
		to.addVhost("other")
		to.typing(contents).sees("definitions import - --vhost other --json", `{ "done": "Imported the definitions", "left_out": [] }`)
		to.sees("queues", queueHeader+"other q …")
	})
}

func TestImportSaysWhatWentWrong(t *testing.T) {
	o := newOperator(t)
	o.typing(`{"parameters":[{"vhost":"/","component":"shovel","name":"mover","value":{}}]}`).
		sees("definitions import -", "Imported the definitions, but left out: …mover…")
	o.typing(`{"users":[{"password":"hunter2"`).fails("definitions import -", "(400)")
	o.fails("definitions import -", "the input is empty")
	dir := t.TempDir()
	o.fails("definitions import "+dir+"/none", "no such file")
	o.fails("definitions export "+dir+"/none/saved.json", "no such file")
	o.fails("definitions export "+dir, "not a regular file")
}
