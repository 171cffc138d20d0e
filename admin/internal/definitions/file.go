// Package definitions reads and writes RabbitMQ's definitions files. Their entries are also the
// bodies of the API's requests and answers.
package definitions

import (
	"encoding/json"

	"github.com/warrenmq/warren/admin/internal/jsonform"
	"github.com/warrenmq/warren/topology"
)

// The values of Binding.DestinationType.
const (
	ToQueue    = "queue"
	ToExchange = "exchange"
)

// operatorPolicy is the Component of a Parameter whose value is a Rule.
const operatorPolicy = "operator_policy"

// File is the definitions of a broker or, without the first four sections, of one vhost.
type File struct {
	Users            []User            `json:"users,omitzero"`
	Vhosts           []Vhost           `json:"vhosts,omitzero"`
	Permissions      []Permission      `json:"permissions,omitzero"`
	TopicPermissions []TopicPermission `json:"topic_permissions,omitzero"`
	GlobalParameters []Parameter       `json:"global_parameters,omitzero"`
	Parameters       []Parameter       `json:"parameters"`
	Policies         []Policy          `json:"policies"`
	Queues           []Queue           `json:"queues"`
	Exchanges        []Exchange        `json:"exchanges"`
	Bindings         []Binding         `json:"bindings"`

	unknownSections []string
}

// User is a login. Password is only ever read.
type User struct {
	Name             jsonform.Short   `json:"name"`
	Password         string           `json:"password,omitempty"`
	PasswordHash     string           `json:"password_hash"`
	HashingAlgorithm topology.Hashing `json:"hashing_algorithm"`
	Tags             jsonform.Tags    `json:"tags"`
	Limits           jsonform.Table   `json:"limits"`
}

// Vhost is a virtual host. Files have its metadata inline, nested or both, by version.
type Vhost struct {
	Name jsonform.Short `json:"name"`
	Metadata
	Nested Metadata       `json:"metadata"`
	Limits jsonform.Table `json:"limits,omitempty"`
}

// Metadata describes a vhost.
type Metadata struct {
	Description      string        `json:"description"`
	Tags             jsonform.Tags `json:"tags"`
	DefaultQueueType string        `json:"default_queue_type,omitempty"`
}

// Permission is what a user may do in a vhost.
type Permission struct {
	User      jsonform.Short `json:"user"`
	Vhost     jsonform.Short `json:"vhost"`
	Configure *string        `json:"configure"`
	Write     *string        `json:"write"`
	Read      *string        `json:"read"`
}

// TopicPermission is the routing keys that a user may use with a topic exchange.
type TopicPermission struct {
	User     jsonform.Short  `json:"user"`
	Vhost    jsonform.Short  `json:"vhost"`
	Exchange *jsonform.Short `json:"exchange"`
	Write    *string         `json:"write"`
	Read     *string         `json:"read"`
}

// Parameter is an operator policy, or the settings of a plugin.
type Parameter struct {
	Vhost     jsonform.Short  `json:"vhost,omitempty"`
	Component string          `json:"component,omitempty"`
	Name      jsonform.Short  `json:"name"`
	Value     json.RawMessage `json:"value"`
}

// Policy is a policy or an operator policy.
type Policy struct {
	Vhost jsonform.Short `json:"vhost,omitempty"`
	Name  jsonform.Short `json:"name"`
	Rule
}

// Rule is a policy without its name.
type Rule struct {
	Pattern    *string         `json:"pattern"`
	ApplyTo    string          `json:"apply-to"`
	Definition *jsonform.Table `json:"definition"`
	Priority   jsonform.Int    `json:"priority"`
}

// Queue is a queue's definition.
type Queue struct {
	Name       jsonform.Short `json:"name"`
	Vhost      jsonform.Short `json:"vhost,omitempty"`
	Type       string         `json:"type,omitempty"`
	Durable    jsonform.Bool  `json:"durable"`
	AutoDelete jsonform.Bool  `json:"auto_delete"`
	Arguments  jsonform.Table `json:"arguments"`
}

// Exchange is an exchange's definition.
type Exchange struct {
	Name       jsonform.Short `json:"name"`
	Vhost      jsonform.Short `json:"vhost,omitempty"`
	Type       jsonform.Short `json:"type"`
	Durable    jsonform.Bool  `json:"durable"`
	AutoDelete jsonform.Bool  `json:"auto_delete"`
	Internal   jsonform.Bool  `json:"internal"`
	Arguments  jsonform.Table `json:"arguments"`
}

// Binding is a binding's definition.
type Binding struct {
	Source          jsonform.Short `json:"source"`
	Vhost           jsonform.Short `json:"vhost,omitempty"`
	Destination     jsonform.Short `json:"destination"`
	DestinationType string         `json:"destination_type"`
	RoutingKey      jsonform.Short `json:"routing_key"`
	Arguments       jsonform.Table `json:"arguments"`
}
