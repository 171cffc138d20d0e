package warren

import (
	"bytes"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/warrenmq/warren/netpoll"
)

func TestSharesLeaveTheStoreItsDescriptors(t *testing.T) {
	for _, files := range []int{256, 1024, 1 << 20} {
		for _, secure := range []*TLS{nil, {}} {
			o := Options{Shards: 2, Listeners: []Listener{{Protocol: AMQP, TLS: secure}}}
			s := o.divide(files)
			most := s.amqp + s.http*httpFiles
			if secure != nil {
				most += s.handshakes
			}
			if most > files-reservedFiles-o.Shards*reservedPerShard || s.open+o.Shards*s.strangers*netpoll.Files(secure != nil) >= s.amqp || s.open < files/10 {
				t.Errorf("%d files are divided as %+v", files, s)
			}
		}
	}
}

func TestClientsCannotFillTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out bytes.Buffer
		log := limitLog(slog.New(slog.NewTextHandler(&out, nil)))
		for range logBurst + 500 {
			log.Warn("storm")
		}
		log.Warn("other")
		time.Sleep(logPeriod)
		log.Warn("storm")
		if text := out.String(); strings.Count(text, "\n") != logBurst+2 || !strings.HasSuffix(text, "left_out_before=500\n") {
			t.Errorf("the log is:\n%s", text)
		}
	})
}
