package profiling

import (
	"strings"
	"testing"

	"github.com/warrenmq/warren/pprof"
)

func TestAProfileCannotDriveTheTerminal(t *testing.T) {
	const erase = "\x1b[2J"
	got := View{Top: 1}.Text(pprof.Summary{Total: 1, Measure: erase, Functions: []pprof.Function{{Name: erase}}})
	if strings.Count(got, "?[2J") != 2 {
		t.Errorf("got %q", got)
	}
}
