package ctl

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
)

type policyCmd struct {
	List   policyListCmd   `cmd:"" help:"List policies and operator policies."`
	Set    policySetCmd    `cmd:"" help:"Create or replace a policy."`
	Delete policyDeleteCmd `cmd:"" help:"Delete a policy."`
	remote
}

func (*policyCmd) Help() string {
	return examples("warren policy list", `warren policy set short '^jobs\.' message-ttl=30s`, "warren policy delete short")
}

// rule is a policy as it is sent.
type rule struct {
	Pattern    string     `json:"pattern"`
	ApplyTo    string     `json:"apply-to"`
	Priority   int        `json:"priority"`
	Definition definition `json:"definition"`
}

type policy struct {
	Vhost    string `json:"vhost"`
	Name     string `json:"name"`
	Operator bool   `json:"operator"`
	rule
}

// policyKind returns the collection that holds a kind of policy, and its name in messages.
func policyKind(operator bool) (path, noun string) {
	if operator {
		return "operator-policies", "operator policy"
	}
	return "policies", "policy"
}

type policyListCmd struct {
	Vhost *string `placeholder:"NAME" help:"List only this vhost."`
}

func (*policyListCmd) Help() string {
	return examples("warren policy list", "warren policy list --vhost shop --json")
}

func (cmd *policyListCmd) Run(ctx context.Context, c *client, p printer) error {
	all := []policy{}
	for _, operator := range []bool{false, true} {
		path, _ := policyKind(operator)
		policies, err := get[[]policy](ctx, c, collection(path, cmd.Vhost))
		if err != nil {
			return err
		}
		for _, found := range policies {
			found.Operator = operator
			all = append(all, found)
		}
	}
	return show(p, all, policyRows)
}

func policyRows(policies []policy) [][]string {
	rows := [][]string{{"VHOST", "NAME", "KIND", "PATTERN", "APPLY-TO", "PRIORITY", "DEFINITION"}}
	for _, p := range policies {
		kind := "policy"
		if p.Operator {
			kind = "operator"
		}
		rows = append(rows, []string{p.Vhost, p.Name, kind, cmp.Or(p.Pattern, `""`), p.ApplyTo, strconv.Itoa(p.Priority), p.Definition.String()})
	}
	return rows
}

// policyName is the arguments that pick a policy.
type policyName struct {
	Name     string `arg:"" help:"The policy's name."`
	Vhost    string `default:"/" help:"Its vhost."`
	Operator bool   `help:"Act on an operator policy, which caps what arguments and other policies ask for."`
}

func (n policyName) resource() resource {
	path, noun := policyKind(n.Operator)
	return resource{label: fmt.Sprintf("%s %q in vhost %q", noun, n.Name, n.Vhost), segments: []string{path, n.Vhost, n.Name}}
}

type policySetCmd struct {
	policyName
	Pattern  string   `arg:"" help:"A regular expression for the names that it governs."`
	Settings []string `arg:"" name:"key=value" help:"Its definition, as pairs or as one JSON object. Times and sizes may have units."`
	ApplyTo  string   `default:"all" help:"What it governs: all, queues, classic_queues, quorum_queues or exchanges."`
	Priority int      `help:"Of the policies that match, only the one with the highest priority applies."`
}

func (*policySetCmd) Help() string {
	return examples(
		`warren policy set short '^jobs\.' message-ttl=30s dead-letter-exchange=expired`,
		`warren policy set cap '.*' max-length-bytes=1GiB --operator --apply-to queues`,
		`warren policy set idle '^tmp\.' '{"expires":60000}' --vhost shop --priority 5`,
	)
}

func (cmd *policySetCmd) Run(ctx context.Context, c *client, p printer) error {
	d, err := parseDefinition(cmd.Settings)
	if err != nil {
		return err
	}
	return put(ctx, c, p, cmd.resource(), rule{cmd.Pattern, cmd.ApplyTo, cmd.Priority, d})
}

type policyDeleteCmd struct{ policyName }

func (*policyDeleteCmd) Help() string {
	return examples("warren policy delete short", "warren policy delete cap --operator --vhost shop")
}

func (cmd *policyDeleteCmd) Run(ctx context.Context, c *client, p printer) error {
	return remove(ctx, c, p, cmd.resource())
}
