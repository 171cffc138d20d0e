//go:build clients

// Package clients runs real client programs against a broker. README.md lists them.
package clients

import (
	"context"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// commandTimeout ends a command that hangs, in time for the test to print its output.
const commandTimeout = 4 * time.Minute

func TestClients(t *testing.T) {
	url, httpURL := brokerURLs(t)
	for _, client := range []struct {
		name string
		run  func(*testing.T, workspace)
	}{
		{"java", maven},
		{"spring", maven},
		{"celery", celery},
		{"amqp091-go", amqp091},
		{"pika", pika},
		{"node", node},
		{"rabbitmqadmin", rabbitmqadmin},
	} {
		t.Run(client.name, func(t *testing.T) {
			t.Parallel()
			client.run(t, workspace{dir: client.name, url: url, httpURL: httpURL})
		})
	}
}

func maven(t *testing.T, w workspace) {
	// Each project has a repository to itself, as Maven does not lock a shared one.
	t.Log(w.run(t, "mvn", "--batch-mode", "--quiet", "-Dmaven.repo.local=.m2", "compile", "exec:java"))
}

func pika(t *testing.T, w workspace) {
	t.Log(w.run(t, w.virtualEnv(t), "main.py"))
}

func celery(t *testing.T, w workspace) {
	python := w.virtualEnv(t)
	for _, queueType := range []string{"classic", "quorum"} {
		t.Run(queueType, func(t *testing.T) { t.Log(w.run(t, python, "main.py", queueType)) })
	}
}

func node(t *testing.T, w workspace) {
	w.run(t, "npm", "ci", "--no-audit", "--no-fund")
	t.Log(w.run(t, "node", "--test-reporter=spec", "main.js"))
}

// workspace is a folder to run commands in, and the broker that they are to use.
type workspace struct {
	dir, url, httpURL string
}

// run returns a command's output, and ends the test if the command fails.
func (w workspace) run(t *testing.T, name string, args ...string) string {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), commandTimeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Dir = w.dir
	cmd.Env = append(cmd.Environ(), "AMQP_URL="+w.url)
	// A timeout must also end the command's children, such as Celery's worker.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", name, err, output)
	}
	return strings.TrimSpace(string(output))
}

// virtualEnv installs requirements.txt and returns the interpreter that sees it.
func (w workspace) virtualEnv(t *testing.T) string {
	t.Helper()
	const python = ".venv/bin/python"
	w.run(t, "python3", "-m", "venv", ".venv")
	w.run(t, python, "-m", "pip", "install", "--quiet", "--requirement", "requirements.txt")
	return python
}
