//go:build clients

package clients

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const amqp091Module = "github.com/rabbitmq/amqp091-go"

// amqp091 runs the Go client's own integration tests where they lie in the module cache.
func amqp091(t *testing.T, w workspace) {
	excluded := []string{
		// Raises a memory alarm with rabbitmqctl.
		"TestConnection_Close_WhenMemoryAlarmIsActive",
		// All of these cut their connection through the HTTP API, on the fixed port 15672.
		"TestConnectionRecovery.*",
		"TestChannelRecoveryRestoresQosInEveryTopologyRecoveryMode",
	}

	w.dir = "."
	w.run(t, "go", "mod", "download", amqp091Module)
	w.dir = w.run(t, "go", "list", "-m", "-f", "{{.Dir}}", amqp091Module)
	output := w.run(t, "go", "test", "-tags", "integration", "-count=1", "-v", "-vet=off",
		"-run", anyOf(integrationTests(t, w.dir)), "-skip", anyOf(excluded), ".")

	passed := strings.Count(output, "\n--- PASS")
	if passed == 0 {
		t.Fatalf("no test ran:\n%s", output)
	}
	t.Logf("%d passed; skipped by the suite itself: %q", passed, regexp.MustCompile(`--- SKIP: \w+`).FindAllString(output, -1))
}

// integrationTests names the tests behind the build tag. The others do not use the broker.
func integrationTests(t *testing.T, dir string) []string {
	t.Helper()
	files, err := filepath.Glob(filepath.Join(dir, "*_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	declaration := regexp.MustCompile(`(?m)^func (Test\w+)`)
	var names []string
	for _, file := range files {
		source, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(string(source), "//go:build integration") {
			for _, match := range declaration.FindAllSubmatch(source, -1) {
				names = append(names, string(match[1]))
			}
		}
	}
	return names
}

func anyOf(patterns []string) string {
	return "^(" + strings.Join(patterns, "|") + ")$"
}
