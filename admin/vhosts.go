package admin

import (
	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/topology"
)

type vhostView struct {
	definitions.Vhost
	Tracing      bool              `json:"tracing"`
	ClusterState map[string]string `json:"cluster_state"`
	depthView
	Traffic trafficView `json:"message_stats"`
}

func (a *api) viewVhost(v *topology.Vhost) vhostView {
	stats := a.sumStats(queuesIn(v), true)
	return vhostView{
		Vhost: definitions.DescribeVhost(v), ClusterState: map[string]string{a.node: "running"},
		depthView: viewDepth(stats), Traffic: viewTraffic(&stats.Traffic),
	}
}

func listVhosts(r *request) error {
	return answerEach(r, r.observed(), func(v *topology.Vhost) (string, string) { return "", v.Name }, r.viewVhost)
}

func getVhost(r *request) error { return r.answer(r.viewVhost(r.vhost)) }

func putVhost(r *request) error {
	var body definitions.Vhost
	if err := r.decode(&body); err != nil {
		return err
	}
	body.Name = r.short("vhost")
	created, refusal := body.Put(r.Topology, r.user.Name)
	if refusal != nil {
		return refusal
	}
	return r.commit(created)
}

func deleteVhost(r *request) error {
	queues, found := r.Topology.DeleteVhost(r.PathValue("vhost"))
	r.Cores.Enforce() // so that consumers are told of the vhost's end, and not of each queue's
	r.Cores.Delete(queues)
	return r.commitDelete(found)
}
