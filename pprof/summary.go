package pprof

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/pprof/profile"
)

// Summary is a profile reduced to what a person reads first. Its JSON names suit a CPU profile,
// the only kind that is served so.
type Summary struct {
	// Measure and Unit say what the amounts are, such as cpu in nanoseconds or inuse_space in bytes.
	Measure string `json:"-"`
	Unit    string `json:"-"`
	// Seconds is how long the profile was recorded for, or 0 for a snapshot.
	Seconds float64 `json:"seconds"`
	Total   int64   `json:"total_ns"`
	// Shares has the shards in order and then other work. It is empty if the samples do not say.
	Shares []Share `json:"shards"`
	// Functions has those with the most Flat first.
	Functions []Function `json:"functions"`
	Flame     *Flame     `json:"flame"`
}

// Function is a function's part of a profile.
type Function struct {
	Name string `json:"name"`
	// Flat is the function's own amount, and Cumulative adds that of all that it calls.
	Flat       int64 `json:"flat_ns"`
	Cumulative int64 `json:"cumulative_ns"`
}

// Summarize reads the profile's default measure.
func Summarize(p *profile.Profile) Summary {
	s := Summary{
		Seconds: time.Duration(p.DurationNanos).Round(10 * time.Millisecond).Seconds(),
		Shares:  []Share{}, Functions: []Function{}, Flame: &Flame{Name: "all"},
	}
	measure, err := p.SampleIndexByName("")
	if err != nil || measure < 0 {
		return s
	}
	s.Measure, s.Unit = printable(p.SampleType[measure].Type), printable(p.SampleType[measure].Unit)
	samples := readSamples(p, measure)
	for _, sample := range samples {
		s.Flame.add(sample.stack, sample.amount)
	}
	s.Total = s.Flame.Amount
	s.Flame.prune(s.Total / flameResolution)
	s.Functions = rankFunctions(samples)
	if s.Measure == "cpu" || s.Measure == "goroutine" { // the runtime labels no others
		s.Shares = divide(samples)
	}
	return s
}

// sample is a call stack, outermost function first, and what was measured in it.
type sample struct {
	stack  []string
	shard  string // empty for a goroutine without the label
	amount int64
}

func readSamples(p *profile.Profile, measure int) (samples []sample) {
	typeArguments := regexp.MustCompile(`\[.*\]`)
	modules := strings.NewReplacer("github.com/warrenmq/warren/", "", "github.com/warrenmq/", "")
	names := make(map[*profile.Function]string, len(p.Function))
	for _, f := range p.Function {
		names[f] = printable(modules.Replace(typeArguments.ReplaceAllString(f.Name, "[...]")))
	}
	for _, from := range p.Sample {
		s := sample{shard: printable(strings.Join(from.Label[shardLabel], " ")), amount: from.Value[measure]}
		for _, location := range from.Location {
			for _, line := range location.Line { // several where calls were inlined
				s.stack = append(s.stack, names[line.Function])
			}
		}
		slices.Reverse(s.stack)
		if len(s.stack) == 0 {
			s.stack = []string{"unknown"}
		}
		if s.amount > 0 {
			samples = append(samples, s)
		}
	}
	return samples
}

// printable keeps a profile from driving the terminal that shows it.
func printable(text string) string {
	quoted := strconv.Quote(text)
	return quoted[1 : len(quoted)-1]
}

func rankFunctions(samples []sample) []Function {
	flat, cumulative := map[string]int64{}, map[string]int64{}
	for _, s := range samples {
		flat[s.stack[len(s.stack)-1]] += s.amount
		for i, name := range s.stack {
			if !slices.Contains(s.stack[:i], name) { // recursion counts once
				cumulative[name] += s.amount
			}
		}
	}
	functions := make([]Function, 0, len(cumulative))
	for name, amount := range cumulative {
		functions = append(functions, Function{name, flat[name], amount})
	}
	slices.SortFunc(functions, func(a, b Function) int {
		return cmp.Or(cmp.Compare(b.Flat, a.Flat), cmp.Compare(b.Cumulative, a.Cumulative), cmp.Compare(a.Name, b.Name))
	})
	return functions
}
