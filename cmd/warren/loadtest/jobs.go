package loadtest

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/bench/report"
)

const defaultWorkload = "small"

// The amqps workload is another preset sent to another port, so package bench does not know it.
const (
	amqpsName   = "amqps"
	amqpsAbout  = "16 B messages over TLS"
	amqpsPreset = "small"
	amqpsGroup  = "suite"
)

// job is a workload, and how to run it.
type job struct {
	bench.Workload
	secure bool // it goes to the brokers' TLS ports
	// named is false if only a group asked for it. A broker that cannot run it is then passed over.
	named bool
}

// catalog is that of package bench, with amqps added.
func catalog() bench.Catalog {
	c := bench.List()
	amqps, _ := bench.Preset(amqpsPreset)
	amqps.Name, amqps.About = amqpsName, amqpsAbout
	c.Presets = append(c.Presets, amqps)
	g := &c.Groups[slices.IndexFunc(c.Groups, func(g bench.Group) bool { return g.Name == amqpsGroup })]
	g.Presets = append(g.Presets, amqps)
	g.About += ", then " + amqpsName
	return c
}

// jobs returns what the command line asks for, with the flags applied.
func (c *Command) jobs(targets []*target) (jobs []job, _ error) {
	names := c.Workloads
	if len(names) == 0 {
		names = []string{defaultWorkload}
	}
	presets, err := selectPresets(names)
	if err != nil {
		return nil, err
	}
	lacksTLS := slices.ContainsFunc(targets, func(t *target) bool { return !t.child && t.secure == nil })
	for _, preset := range presets {
		j := job{preset, c.Brokers.TLS || preset.Name == amqpsName, slices.Contains(names, preset.Name)}
		if lacksTLS && j.secure && (j.named || c.Brokers.TLS) {
			return nil, errors.New("TLS needs --amqps for each broker that is given by an amqp:// URL")
		}
		if err := c.Load.apply(&j); err != nil {
			return nil, fmt.Errorf("%s: %w", j.Name, err)
		}
		if preset.Duration = j.Duration; !reflect.DeepEqual(j.Workload, preset) {
			j.About += " (changed by flags)"
		}
		jobs = append(jobs, j)
	}
	return jobs, nil
}

// selectPresets returns the named presets and groups in the order given, each preset once.
func selectPresets(names []string) (presets []bench.Workload, _ error) {
	all := catalog()
	for _, name := range names {
		selected := all.Select(name)
		switch {
		case len(selected) > 0:
		case strings.ContainsAny(name, ":@"): // not echoed: it may hold a password
			return nil, errors.New("a broker's URL goes after --url")
		default:
			return nil, fmt.Errorf("unknown workload %q: warren bench --list names them all", name)
		}
		for _, w := range selected {
			if !holds(presets, w.Name) {
				presets = append(presets, w)
			}
		}
	}
	return presets, nil
}

func holds(presets []bench.Workload, name string) bool {
	return slices.ContainsFunc(presets, func(w bench.Workload) bool { return w.Name == name })
}

// listWorkloads shows each preset under the first group that has it.
func listWorkloads() string {
	all := catalog()
	groups := [][]string{{"group", "what it holds"}}
	for _, g := range all.Groups {
		groups = append(groups, []string{g.Name, g.About})
	}
	presets := [][]string{{"preset", "group", "what it does"}}
	for _, w := range all.Presets {
		i := slices.IndexFunc(all.Groups, func(g bench.Group) bool { return holds(g.Presets, w.Name) })
		presets = append(presets, []string{w.Name, all.Groups[i].Name, w.About})
	}
	return report.Tabulate(presets) + "\n" + report.Tabulate(groups)
}
