package warren_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TestDocumentsShowCodeThatRuns checks that each Go block is a whole test,
// or all of an example with an output that follows its sandbox.
func TestDocumentsShowCodeThatRuns(t *testing.T) {
	find := func(path, pattern string) (found []string) {
		text, err := os.ReadFile(path)
		succeed(t, err)
		for _, match := range regexp.MustCompile("(?ms)"+pattern).FindAllStringSubmatch(string(text), -1) {
			found = append(found, match[1])
		}
		if len(found) == 0 {
			t.Fatalf("%s has no code", path)
		}
		return found
	}
	run := find("example_test.go", `^(func Test.*?^}\n)`)
	for _, body := range find("guide_test.go", `^\tdefer stop\(\)\n(\n.*?)^}`) {
		if strings.Contains(body, "// Output:") {
			run = append(run, strings.ReplaceAll(body, "\n\t", "\n")[1:])
		}
	}
	for _, document := range []string{"docs/testing.md", "docs/ttl-and-dead-letters.md"} {
		for _, block := range find(document, "^```go\n(.*?)^```") {
			if !slices.Contains(run, block) {
				t.Errorf("no test runs this code of %s:\n%s", document, block)
			}
		}
	}
}
