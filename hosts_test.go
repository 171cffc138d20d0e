package warren_test

import (
	"net/http"
	"testing"

	"github.com/warrenmq/warren"
)

func TestABrowserMayUseTheListedHosts(t *testing.T) {
	b := warren.StartTest(t, warren.Options{HTTP: freePort, HTTPHosts: []string{"mq.example"}})
	for host, want := range map[string]int{"mq.example": http.StatusOK, "other.example": http.StatusForbidden} {
		request, err := http.NewRequest(http.MethodGet, b.HTTPURL()+"/api/whoami", nil)
		succeed(t, err)
		request.Host, request.Close = host, true
		request.Header.Set("Origin", "http://"+host)
		request.Header.Set("User-Agent", "Mozilla/5.0")
		response, err := http.DefaultClient.Do(request)
		succeed(t, err)
		if response.Body.Close(); response.StatusCode != want {
			t.Errorf("as %s: got %s, want %d", host, response.Status, want)
		}
	}
}
