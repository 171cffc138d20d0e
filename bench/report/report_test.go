package report

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/warrenmq/warren/bench"
)

// example compares broker a with a peer of the given name.
func example(peer string) *Report {
	r := &Report{Brokers: []Broker{{Name: "a"}, {Name: peer}}}
	add := func(name, broker string, rate float64, latency time.Duration, err error) {
		w, _ := bench.Preset(name)
		l := bench.Latency{P50: latency, P95: latency, P99: 2 * latency, P999: 2 * latency, Max: 2 * latency}
		r.Add(w, broker, []bench.Result{{
			Name: name, Unit: "messages", Delivered: 1,
			Figures: bench.Figures{Rate: rate, Latency: l, CPU: 0.5, BrokerCPU: 1e9 / rate, BrokerKernel: 0.25},
			Samples: []bench.Sample{{At: time.Second, Delivered: rate}, {At: 2 * time.Second}},
			Curve:   []bench.Quantile{{}, {Percentile: 99, Latency: latency}, {Percentile: 100, Latency: 2 * latency}},
		}}, err)
	}
	add("small", "a", 12_340_000, 1500*time.Microsecond, nil)
	add("pingpong", "a", 40_000, 25*time.Microsecond, nil)
	add("small", peer, 100_000, time.Second, nil)
	add("pingpong", peer, 10_000, 100*time.Microsecond, nil)
	add("ack", "a", 500, time.Millisecond, nil)
	add("ack", peer, 50, time.Millisecond, errors.New("1 lost"))
	add("steady", peer, 999_900, time.Millisecond, nil)
	return r
}

func TestText(t *testing.T) {
	const want = `workload  broker  rate/s  p50      p95      p99      p99.9    max      CPU/op   kernel  generator CPU  check
small     a       12.3 M  1.50 ms  1.50 ms  3.00 ms  3.00 ms  3.00 ms  81.0 ns  25%     50%            ok
small     b       100 k   1.00 s   1.00 s   2.00 s   2.00 s   2.00 s   10.0 µs  25%     50%            ok
pingpong  a       40.0 k  25.0 µs  25.0 µs  50.0 µs  50.0 µs  50.0 µs  25.0 µs  25%     50%            ok
pingpong  b       10.0 k  100 µs   100 µs   200 µs   200 µs   200 µs   100 µs   25%     50%            ok
ack       a       500     1.00 ms  1.00 ms  2.00 ms  2.00 ms  2.00 ms  2.00 ms  25%     50%            ok
ack       b       50.0    1.00 ms  1.00 ms  2.00 ms  2.00 ms  2.00 ms  20.0 ms  25%     50%            FAILED
steady    b       1.00 M  1.00 ms  1.00 ms  2.00 ms  2.00 ms  2.00 ms  1.00 µs  25%     50%            ok

workload  figure  a        b        ratio  a CPU/op  kernel  b CPU/op  ratio
small     msg/s   12.3 M   100 k    123×   81.0 ns   25%     10.0 µs   123×
pingpong  p50     25.0 µs  100 µs   4.00×  25.0 µs   25%     100 µs    4.00×
ack       msg/s   500      failed   -      2.00 ms   25%     failed    -
steady    p99     -        2.00 ms  -      -         -       1.00 µs   -

A ratio says how many times better a did: a higher rate, or less time.
`
	r := example("b")
	if got := r.Text(); got != want {
		t.Errorf("got\n%s", got)
	}
	if err := r.Err(); err == nil || err.Error() != "ack on b: 1 lost" {
		t.Errorf("got %v", err)
	}
}

func TestNotesGiveTheWorstDisturbance(t *testing.T) {
	r := &Report{Brokers: []Broker{{Name: "a"}}}
	for _, purge := range []time.Duration{time.Second, time.Millisecond} {
		r.Add(bench.Workload{}, "a", []bench.Result{{Name: "w", Purge: purge}}, nil)
	}
	if got := r.Text(); !strings.HasSuffix(got, "\n\nw on a: the purge took up to 1.00 s.\n") {
		t.Errorf("got\n%s", got)
	}
}

func written(t *testing.T, form func() ([]byte, error)) string {
	t.Helper()
	content, err := form()
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func forms(t *testing.T, r *Report) map[string]string {
	t.Helper()
	return map[string]string{"text": r.Text(), "Markdown": written(t, r.Markdown), "chart": written(t, r.Chart), "page": written(t, r.HTML)}
}

func TestEveryFormCanBeMadeFromJSON(t *testing.T) {
	r := example("b")
	saved, err := Parse([]byte(written(t, r.JSON)))
	if err != nil {
		t.Fatal(err)
	}
	again := forms(t, saved)
	for name, content := range forms(t, r) {
		if content != again[name] || !strings.Contains(content, "123×") {
			t.Errorf("the %s was\n%s\nand became\n%s", name, content, again[name])
		}
	}
}

func TestParseRefusesOtherFiles(t *testing.T) {
	for _, text := range []string{"", "[]", "{}", `{"brokers":[{}],"results":[null]}`, `{"brokers":[{}],"results":[{}]}`} {
		if _, err := Parse([]byte(text)); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestNamesStayText(t *testing.T) {
	all := forms(t, example("<script>|&\x1b"))
	for name, content := range all {
		if name != "page" && strings.Contains(content, "\x1b") || name != "text" && strings.Contains(content, "<script>") {
			t.Errorf("the %s is\n%s", name, content)
		}
	}
	if !strings.Contains(all["Markdown"], `| \<script\>\|\&? |`) {
		t.Errorf("got\n%s", all["Markdown"])
	}
	for decoder := xml.NewDecoder(bytes.NewBufferString(all["chart"])); ; {
		if _, err := decoder.Token(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			t.Fatalf("the chart is not XML: %v", err)
		}
	}
}

func TestChartKeepsToTheStandardPresets(t *testing.T) {
	chart := written(t, example("b").Chart)
	if !strings.Contains(chart, ">pingpong<") || !strings.Contains(chart, ">failed<") || strings.Contains(chart, ">steady<") {
		t.Errorf("got\n%s", chart)
	}
}

func TestPagePlotsEveryRowAndLoadsNothing(t *testing.T) {
	r := example("b")
	page := written(t, r.HTML)
	if got := strings.Count(page, "<polyline"); got != 2*len(r.Rows) {
		t.Errorf("%d lines for %d rows", got, len(r.Rows))
	}
	for _, unwanted := range []string{"NaN", "Inf", "ZgotmplZ", "src=", "href=", "url(", "<script"} {
		if strings.Contains(page, unwanted) {
			t.Errorf("the page has %q", unwanted)
		}
	}
}

func TestAxes(t *testing.T) {
	for name, c := range map[string]struct {
		axis   axis
		labels string
		value  float64 // at the middle
	}{
		"linear":     {linearAxis(7.3e6), "0|2 M|4 M|6 M|8 M", 4e6},
		"log":        {logAxis(2e-5, 0.03, "s"), "10 µs|100 µs|1 ms|10 ms|100 ms", 1e-3},
		"percentile": {percentileAxis(), "0%|90%|99%|99.9%|99.99%|99.999%", 99.684},
	} {
		labels, at := strings.Join(mapped(c.axis.ticks, c.axis.label), "|"), c.axis.place(c.value)
		if labels != c.labels || at < 0.499 || at > 0.501 {
			t.Errorf("%s: got %s, and %v at %v", name, labels, c.value, at)
		}
	}
}

func TestARunThatFailsWithoutAResultMarksItsRow(t *testing.T) {
	r := example("b")
	small, _ := bench.Preset("small")
	r.Add(small, "a", nil, errors.New("connection lost"))
	if table, _ := r.Markdown(); !strings.Contains(string(table), "| small | msg/s | failed | 100 k | - |") {
		t.Errorf("got\n%s", table)
	}
}

func TestNotesSayWhatAFigureHides(t *testing.T) {
	r := &Report{Brokers: []Broker{{Name: "a"}}}
	for _, name := range []string{"steady", "retry", "mixed-ttl"} {
		w, _ := bench.Preset(name)
		r.Add(w, "a", []bench.Result{{Name: name, Curve: []bench.Quantile{{}}, Figures: bench.Figures{Rate: 5e4, Latency: bench.Latency{Max: 1}}}}, nil)
	}
	r.Skip("delayed", "a", "it cannot")
	for _, want := range []string{
		"steady on a: it reached only 50.0 k of 1.00 M", "retry on a: latency is the time past each",
		"mixed-ttl on a: latency is the time past each", "delayed on a: skipped, as it cannot.",
	} {
		if got := r.Text(); !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestAPlotOfTransactionsSaysThatItCountsMessages(t *testing.T) {
	r := example("b")
	r.Rows[0].Runs[0].Unit = "transactions"
	if got := r.contests()[0].plots()[0].Title; !strings.HasPrefix(got, "msg/s") {
		t.Errorf("got %q", got)
	}
}

func TestMerge(t *testing.T) {
	r, later := example("b"), &Report{Brokers: []Broker{{Name: "b"}, {Name: "c"}}}
	ack, _ := bench.Preset("ack")
	for _, broker := range []string{"b", "c"} {
		later.Add(ack, broker, []bench.Result{{Name: "ack", Figures: bench.Figures{Rate: 250}}}, nil)
	}
	err := r.Merge(later)
	table, _ := r.Markdown()
	if err != nil || r.Err() != nil || len(r.Rows) != 8 || !strings.Contains(string(table), "| ack | msg/s | 500 | 250 | 2.00× | 250 | 2.00× |") {
		t.Errorf("got %v, %v and\n%s", err, r.Err(), table)
	}
	for _, unlike := range []*Report{
		{Machine: "another"},
		{Brokers: []Broker{{"a", "with other flags"}}},
		{Brokers: []Broker{{Name: "a"}}, CPUs: CPUs{[]int{0}, []int{1}}},
	} {
		if r.Merge(unlike) == nil {
			t.Errorf("merged %+v", unlike)
		}
	}
}
