package admin_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/warrenmq/warren"
)

func TestAnotherVhostStaysHidden(t *testing.T) {
	s := openShop(t, warren.Options{})
	s.reject("order.new", "secret")
	s.expect(http.StatusCreated, "PUT vhosts/other", "")
	for _, tag := range []string{"management", "policymaker", "monitoring"} {
		s.expect(http.StatusCreated, "PUT users/"+tag, `{"password":"p","tags":"`+tag+`"}`)
		s.expect(http.StatusCreated, "PUT permissions/other/"+tag, `{"configure":".*","write":".*","read":".*"}`)
		outsider := broker{TB: t, url: strings.Replace(s.url, "guest:guest", tag+":p", 1)}
		for _, queue := range []string{"dead", "absent"} {
			for _, request := range []string{"GET %s/peek", "POST %s/replay", "GET %s/dead-letter-path"} {
				outsider.expect(http.StatusUnauthorized, fmt.Sprintf(request, "queues/%2F/"+queue), "")
			}
		}
		outsider.shows("access?columns=vhosts", `{"vhosts":["other"]}`)
		outsider.shows("queues", "[]")
		if tag != "monitoring" {
			for _, path := range []string{"api/shards", "metrics", "debug/pprof/summary"} {
				broker{TB: t, url: strings.TrimSuffix(outsider.url, "api/")}.expect(http.StatusUnauthorized, "GET "+path, "")
			}
		}
	}
}
