package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"syscall"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"
)

// says runs a command, and checks its outcome and that its output matches a pattern.
func says(t *testing.T, cmd *exec.Cmd, succeeds bool, pattern string) {
	t.Helper()
	output, err := cmd.CombinedOutput()
	if (err == nil) != succeeds || !regexp.MustCompile("(?s)"+pattern).Match(output) {
		t.Fatalf("%v: %v with\n%s\nwant %s", cmd.Args[1:], err, output, pattern)
	}
}

// spoil flips a bit of some text in the log that has it, and returns the log's path.
func spoil(t *testing.T, dir, text string) string {
	t.Helper()
	logs, err := filepath.Glob(filepath.Join(dir, "log-*"))
	succeed(t, err)
	for _, path := range logs {
		data, err := os.ReadFile(path)
		succeed(t, err)
		if at := bytes.Index(data, []byte(text)); at >= 0 {
			data[at] ^= 1
			succeed(t, os.WriteFile(path, data, 0o600))
			return path
		}
	}
	t.Fatalf("no log has %q", text)
	return ""
}

func (b binary) checksAndRepairs(t *testing.T) {
	dir := t.TempDir()
	check := func(flags ...string) *exec.Cmd {
		return exec.CommandContext(t.Context(), string(b), append([]string{"check", "--data", dir}, flags...)...)
	}
	says(t, check(), false, "has no Warren data")

	cmd, conn := b.connect(t, "--data", dir)
	ch := openChannel(t, conn)
	declare(t, ch, "q", nil)
	succeed(t, ch.Tx())
	for _, body := range []string{"first", "second", "third"} {
		succeed(t, ch.Publish("", "q", false, false, amqp.Publishing{DeliveryMode: amqp.Persistent, Body: []byte(body)}))
		succeed(t, ch.TxCommit())
	}
	says(t, check(), false, "another broker is using it")
	succeed(t, cmd.Process.Signal(syscall.SIGTERM))
	succeed(t, cmd.Wait())
	says(t, check(), true, `"q" +3 .*No damage`)

	log := spoil(t, dir, "second")
	named := regexp.QuoteMeta(log)
	says(t, b.serve(t, "--data", dir), false, named+" is damaged.*warren check")
	says(t, check(), false, `"q" +2 .*Damaged: `+named+".*--repair")
	says(t, check("--repair"), true, named+".*Repaired")
	says(t, check(), true, `"q" +2 .*No damage`)

	_, conn = b.connect(t, "--data", dir)
	if n := declare(t, openChannel(t, conn), "q", nil).Messages; n != 2 {
		t.Errorf("the repaired queue has %d messages", n)
	}
	_, err := os.Stat(filepath.Join(dir, "damaged-"+filepath.Base(log)))
	succeed(t, err)
}
