package admin

import (
	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/topology"
)

// policyKind handles the ordinary policies, or the operator policies.
type policyKind struct{ operator bool }

func policyName(p *topology.Policy) *string {
	if p == nil {
		return nil
	}
	return new(p.Name)
}

func (k policyKind) list(r *request) error {
	type policy = inVhost[topology.Policy]
	var policies []policy
	for _, v := range r.scope() {
		for p := range v.Snapshot().Policies() {
			if p.Operator == k.operator {
				policies = append(policies, policy{v.Name, p})
			}
		}
	}
	return answerEach(r, policies,
		func(p policy) (string, string) { return p.vhost, p.item.Name },
		func(p policy) definitions.Policy { return definitions.DescribePolicy(p.vhost, p.item) })
}

func (k policyKind) get(r *request) error {
	p := r.vhost.Snapshot().Policy(r.PathValue("name"), k.operator)
	if p == nil {
		return notFound()
	}
	return r.answer(definitions.DescribePolicy(r.vhost.Name, p))
}

func (k policyKind) put(r *request) error {
	var body definitions.Rule
	if err := r.decode(&body); err != nil {
		return err
	}
	name := r.PathValue("name")
	change, refusal := body.Put(r.vhost, name, k.operator)
	if r.Cores.Apply(change.Queues); refusal != nil {
		return refusal
	}
	r.mention(definitions.IgnoredKeys(r.vhost, name, change.Ignored))
	return r.commit(!change.Existed)
}

func (k policyKind) delete(r *request) error {
	change := r.vhost.DeletePolicy(r.PathValue("name"), k.operator)
	r.Cores.Apply(change.Queues)
	return r.commitDelete(change.Existed)
}
