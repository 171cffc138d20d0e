package loadtest

import (
	"errors"
	"reflect"
	"slices"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/bench/report"
)

// The amqps workload is another preset sent to another port, so package bench does not know it.
const (
	amqpsName   = "amqps"
	amqpsAbout  = "16 B messages over TLS"
	amqpsPreset = "small"
	amqpsGroup  = "suite"
)

// job is a workload, and whether it goes to the brokers' TLS ports.
type job struct {
	bench.Workload
	secure bool
}

func (c *Command) jobs(targets []*target) (jobs []job, err error) {
	workloads, err := c.Load.workloads(slices.DeleteFunc(slices.Clone(c.Workloads), func(name string) bool { return name == amqpsName }))
	for _, w := range workloads {
		jobs = append(jobs, job{described(w, w.About), c.Brokers.TLS})
	}
	named := slices.Contains(c.Workloads, amqpsName)
	if (named || c.Brokers.TLS) && slices.ContainsFunc(targets, func(t *target) bool { return !t.child && t.secure == nil }) {
		return nil, errors.New("TLS needs --amqps for each broker that is given by an amqp:// URL")
	}
	if err != nil || !named && !slices.Contains(c.Workloads, amqpsGroup) {
		return jobs, err
	}
	if workloads, err = c.Load.workloads([]string{amqpsPreset}); err != nil {
		return nil, err
	}
	w := described(workloads[0], amqpsAbout)
	w.Name = amqpsName
	return append(jobs, job{w, true}), nil
}

// described sets w's description, with a warning if flags may have made that untrue.
func described(w bench.Workload, about string) bench.Workload {
	preset, _ := bench.Preset(w.Name)
	if preset.Duration = w.Duration; !reflect.DeepEqual(w, preset) {
		about += " (changed by flags)"
	}
	w.About = about
	return w
}

// listWorkloads shows each preset under the first group that has it.
func listWorkloads() string {
	catalog := bench.List()
	groups := [][]string{{"group", "what it holds"}}
	for _, g := range catalog.Groups {
		groups = append(groups, []string{g.Name, g.About})
	}
	presets := [][]string{{"preset", "group", "what it does"}}
	for _, w := range catalog.Presets {
		group := "-"
		if i := slices.IndexFunc(catalog.Groups, func(g bench.Group) bool {
			return slices.ContainsFunc(g.Presets, func(member bench.Workload) bool { return member.Name == w.Name })
		}); i >= 0 {
			group = catalog.Groups[i].Name
		}
		presets = append(presets, []string{w.Name, group, w.About})
	}
	return report.Tabulate(append(presets, []string{amqpsName, amqpsGroup, amqpsAbout})) + "\n" + report.Tabulate(groups)
}
