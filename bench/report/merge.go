package report

import (
	"fmt"
	"reflect"
	"slices"
)

// Merge adds a report that was measured separately. Where both have a workload on the same broker,
// later's outcome replaces r's. It refuses figures that one table would pass off as alike, and then changes nothing.
func (r *Report) Merge(later *Report) error {
	if later.Machine != r.Machine {
		return fmt.Errorf("it was measured on %q, and the others on %q", later.Machine, r.Machine)
	}
	var added []Broker
	for _, b := range later.Brokers {
		switch i := slices.IndexFunc(r.Brokers, func(other Broker) bool { return other.Name == b.Name }); {
		case i < 0:
			added = append(added, b)
		case r.Brokers[i] != b || !reflect.DeepEqual(r.CPUs, later.CPUs):
			return fmt.Errorf("its %q ran in another way than in the others: give each a name of its own with --url NAME=URL", b.Name)
		}
	}
	r.Brokers, r.Date, r.Command = append(r.Brokers, added...), later.Date, r.Command+"; "+later.Command
	if len(r.CPUs.Generator) == 0 {
		r.CPUs = later.CPUs
	}

	replaced := func(f Failure) bool { return later.tried(f.Name, f.Broker) }
	r.Failures = append(slices.DeleteFunc(r.Failures, replaced), later.Failures...)
	r.Skipped = append(slices.DeleteFunc(r.Skipped, replaced), later.Skipped...)
	stale := slices.DeleteFunc(slices.Clone(r.Rows), func(row *Row) bool { return !later.tried(row.Workload.Name, row.Broker) })
	for _, row := range later.Rows {
		r.insert(row) // before the stale ones go, so that a workload keeps its place
	}
	r.Rows = slices.DeleteFunc(r.Rows, func(row *Row) bool { return slices.Contains(stale, row) })
	return nil
}

// tried reports whether r has any outcome of a workload on a broker.
func (r *Report) tried(workload, broker string) bool {
	return slices.ContainsFunc(r.Rows, func(row *Row) bool { return row.of(workload, broker) }) ||
		slices.ContainsFunc(slices.Concat(r.Failures, r.Skipped), func(f Failure) bool { return f.Name == workload && f.Broker == broker })
}
