package warren_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
)

func TestABadFileKeepsOutTheWholeDirectoryOfDefinitions(t *testing.T) {
	for name, bad := range map[string]string{
		"syntax":  `{"queues": [`,
		"meaning": `{"queues": [{"name": "orders", "vhost": "absent"}]}`,
	} {
		t.Run(name, func(t *testing.T) {
			data, dir := t.TempDir(), t.TempDir()
			succeed(t, os.WriteFile(filepath.Join(dir, "1.json"), []byte(`{"vhosts": [{"name": "shop"}]}`), 0o600))
			succeed(t, os.WriteFile(filepath.Join(dir, "2.json"), []byte(bad), 0o600))
			if _, err := warren.Start(warren.Options{DataDir: data, Definitions: dir}); err == nil || !strings.Contains(err.Error(), "2.json") {
				t.Fatalf("got %v, want an error that names the file", err)
			}

			b := warren.StartTest(t, warren.Options{DataDir: data, HTTP: freePort})
			if response := get(t, b.HTTPURL()+"/api/vhosts/shop"); response.StatusCode != http.StatusNotFound {
				t.Errorf("the first file's vhost: got %s", response.Status)
			}
		})
	}
}
