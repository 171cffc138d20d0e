package loadtest

import (
	"fmt"
	"os"

	"golang.org/x/term"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/bench/report"
)

// liveRates keeps one line of a terminal up to date with a run's rates. Elsewhere it is silent.
type liveRates struct {
	out    *os.File
	broker string
	last   bench.Progress
}

func (l *liveRates) show(p bench.Progress) {
	if p.Name != l.last.Name {
		l.last = bench.Progress{}
	}
	seconds := (p.Elapsed - l.last.Elapsed).Seconds()
	if seconds <= 0 {
		return
	}
	l.replace(fmt.Sprintf("%s on %s  %.1fs  published %s/s  delivered %s/s", p.Name, l.broker, p.Elapsed.Seconds(),
		report.Scaled(float64(p.Published-l.last.Published)/seconds, ""), report.Scaled(float64(p.Delivered-l.last.Delivered)/seconds, "")))
	l.last = p
}

func (l *liveRates) clear() { l.replace("") }

func (l *liveRates) replace(line string) {
	// Only a terminal has a size, and a line that wrapped could not be erased.
	if width, _, err := term.GetSize(int(l.out.Fd())); err == nil {
		if width > 0 {
			line = fmt.Sprintf("%.*s", width-1, line)
		}
		_, _ = fmt.Fprint(l.out, "\r\x1b[K", line)
	}
}
