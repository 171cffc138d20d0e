//go:build clients

package clients

import (
	"crypto/rand"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// rabbitmqadmin drives version 1 of RabbitMQ's command for the HTTP API, a Python script.
func rabbitmqadmin(t *testing.T, w workspace) {
	script := rabbitmqadminScript(t)
	if w.httpURL == "" {
		t.Skip("AMQP_URL is set and HTTP_URL is not")
	}
	w.dir = t.TempDir()
	name := "rabbitmqadmin-" + rand.Text()[:8]
	t.Cleanup(func() {
		remove(t, w.httpURL+"/api/vhosts/"+name)
		remove(t, w.httpURL+"/api/users/"+name)
	})
	// The operator's own configuration file must not redirect the commands.
	config := filepath.Join(w.dir, "empty.conf")
	if err := os.WriteFile(config, []byte("[default]\n"), 0o600); err != nil {
		t.Fatal(err)
	}

	// Each step is a command and a part of its output. NAME is the name of the vhost and of the user.
	for _, step := range [][2]string{
		{`show overview`, `"rabbitmq_version":"4.`},
		{`declare vhost name=NAME`, `vhost declared`},
		{`declare user name=NAME password=secret tags=management`, `user declared`},
		{`declare permission vhost=NAME user=NAME configure=^$ write=.* read=.*`, `permission declared`},
		{`declare exchange name=events type=topic`, `exchange declared`},
		{`declare queue name=jobs arguments={"x-message-ttl":600000}`, `queue declared`},
		{`declare binding source=events destination=jobs routing_key=job.#`, `binding declared`},
		{`declare policy name=short pattern=^jobs$ definition={"max-length":2}`, `policy declared`},
		{`declare operator_policy name=cap pattern=. definition={"expires":600000} apply-to=queues`, `operator_policy declared`},
		{`publish exchange=events routing_key=job.a payload=first`, `Message published`},
		{`publish exchange=events routing_key=job.b payload=second properties={"priority":1}`, `Message published`},
		{`publish routing_key=jobs payload=third`, `Message published`},
		{`publish exchange=events routing_key=other payload=lost`, `NOT routed`},
		{`get queue=jobs ackmode=ack_requeue_false`, `"payload":"second"`},
		{`-f table get queue=jobs`, `| third `},
		{`purge queue name=jobs`, `queue purged`},
		{`-f table get queue=jobs`, `No items`},
		{`-f tsv list queues name durable`, "jobs\tTrue"},
		{`-f tsv list exchanges`, "events\ttopic"},
		{`-f tsv list bindings`, "events\tjobs\tjob.#"},
		{`-f tsv list users name`, `NAME`},
		{`-f tsv list vhosts`, `NAME`},
		{`-f tsv list permissions user configure`, "NAME\t^$"},
		{`-f tsv list policies vhost name`, "NAME\tshort"},
		{`-f tsv list operator_policies vhost name`, "NAME\tcap"},
		{`-f tsv list nodes running`, `True`},
		{`export saved.json`, `Exported definitions`},
		{`delete binding source=events destination_type=queue destination=jobs properties_key=job.%23`, `binding deleted`},
		{`delete policy name=short`, `policy deleted`},
		{`delete exchange name=events`, `exchange deleted`},
		{`delete queue name=jobs`, `queue deleted`},
		{`-f table list queues`, `No items`},
		{`import saved.json`, `definitions`},
		{`publish exchange=events routing_key=job.c payload=again`, `Message published`},
		{`get queue=jobs`, `"payload":"again"`},
	} {
		command, want := strings.ReplaceAll(step[0], "NAME", name), strings.ReplaceAll(step[1], "NAME", name)
		args := append([]string{script, "-c", config, "-U", w.httpURL, "-V", name, "-f", "raw_json"}, strings.Fields(command)...)
		if output := w.run(t, "python3", args...); !strings.Contains(output, want) || strings.Contains(output, "NOT") != strings.Contains(want, "NOT") {
			t.Fatalf("%s printed %s\nwant %q in it", command, output, want)
		}
	}
}

func rabbitmqadminScript(t *testing.T) string {
	t.Helper()
	if path := os.Getenv("RABBITMQADMIN"); path != "" {
		return path
	}
	path, err := exec.LookPath("rabbitmqadmin")
	if err != nil {
		t.Skip("rabbitmqadmin v1 ships with RabbitMQ and not on its own: put it on PATH or name it in RABBITMQADMIN")
	}
	return path
}

// remove deletes a resource during clean-up, when a workspace can no longer run commands.
func remove(t *testing.T, url string) {
	t.Helper()
	request, err := http.NewRequest(http.MethodDelete, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
}
