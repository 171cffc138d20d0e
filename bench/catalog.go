package bench

import "slices"

// Catalog is every name that selects workloads.
type Catalog struct {
	Groups []Group
	// Presets holds each preset once. Each is in some group.
	Presets []Workload
}

// Group is a name for several presets.
type Group struct {
	Name, About string
	Presets     []Workload
}

// List returns the groups and the presets.
func List() Catalog {
	all, shapes, latency, scale := Presets(), shapePresets(), latencyPresets(), scalePresets()
	return Catalog{
		Groups: []Group{
			{"all", "The standard presets", all},
			{"shapes", "The ways in which real clients use a broker", shapes},
			{"latency", "Latency at a fixed rate, alone and beside a disturbance", latency},
			{"scale", "Pairs of presets, the second with ten times as much of one thing", scale},
			{"suite", "all, shapes, latency and delayed", slices.Concat(all, shapes, latency, pluginPresets())},
		},
		Presets: slices.Concat(all, shapes, latency, scale, pluginPresets()),
	}
}

// Select returns the presets of the group of that name, or the preset of that name, or none.
func (c Catalog) Select(name string) []Workload {
	if i := slices.IndexFunc(c.Groups, func(g Group) bool { return g.Name == name }); i >= 0 {
		return c.Groups[i].Presets
	}
	if i := slices.IndexFunc(c.Presets, func(w Workload) bool { return w.Name == name }); i >= 0 {
		return c.Presets[i : i+1]
	}
	return nil
}

// Preset returns the preset of that name.
func Preset(name string) (_ Workload, ok bool) {
	if found := List().Select(name); len(found) > 0 && found[0].Name == name {
		return found[0], true
	}
	return Workload{}, false
}
