package ctl

import (
	"fmt"
	"net/url"
	"strings"
)

// resource is something in the API.
type resource struct {
	label    string   // for messages, as in: user "alice"
	segments []string // of its path under /api, not yet escaped
	query    url.Values
}

// collection is a list in one vhost, or in all if vhost is nil. An empty name, as from an unset
// shell variable, must not stand for all.
func collection(name string, vhost *string) resource {
	if vhost == nil {
		return resource{label: name, segments: []string{name}}
	}
	return resource{label: fmt.Sprintf("%s of vhost %q", name, *vhost), segments: []string{name, *vhost}}
}

func (r resource) with(key, value string) resource {
	r.query = url.Values{key: {value}}
	return r
}

func (r resource) path() (string, error) {
	path := "/api"
	for _, segment := range r.segments {
		// An empty one would address the collection around the resource.
		if segment == "" {
			return "", fmt.Errorf("%s: a name cannot be empty", r.label)
		}
		escaped := url.PathEscape(segment)
		if segment == "." || segment == ".." {
			escaped = strings.ReplaceAll(segment, ".", "%2E")
		}
		path += "/" + escaped
	}
	if r.query != nil {
		path += "?" + r.query.Encode()
	}
	return path, nil
}
