package admin

import "slices"

type featureFlag struct {
	Name        string `json:"name"`
	Description string `json:"desc"`
	State       string `json:"state"`
	Stability   string `json:"stability"`
	ProvidedBy  string `json:"provided_by"`
}

// featureFlags are those that clients ask after. None can be turned off.
func featureFlags() []featureFlag {
	flag := func(name, description string) featureFlag {
		return featureFlag{name, description, "enabled", "required", "warren"}
	}
	return []featureFlag{
		flag("implicit_default_bindings", "Every queue is bound to the default exchange"),
		flag("quorum_queue", "Queues of type quorum can be declared"),
		flag("stream_queue", "Listed for clients that will not start without it; Warren has no streams"),
		flag("virtual_host_metadata", "Vhosts have a description, tags and a default queue type"),
	}
}

func listFeatureFlags(r *request) error { return r.answer(featureFlags()) }

func enableFeatureFlag(r *request) error {
	if !slices.ContainsFunc(featureFlags(), func(f featureFlag) bool { return f.Name == r.PathValue("name") }) {
		return badRequest("unsupported")
	}
	return r.done(false)
}
