package admin

import (
	"mime"

	"github.com/warrenmq/warren/admin/internal/definitions"
	"github.com/warrenmq/warren/netpoll/session"
)

type export struct {
	RabbitVersion string `json:"rabbit_version"`
	identity
	Format string `json:"rabbitmq_definition_format"`
	Vhost  string `json:"original_vhost_name,omitempty"`
	*definitions.File
}

func exportDefinitions(r *request) error {
	file, err := definitions.Export(r.Topology)
	if err != nil {
		return err
	}
	return r.answerExport(export{Format: "cluster", File: file})
}

func exportVhost(r *request) error {
	if r.findVhost() != nil {
		return badRequest("vhost_not_found") // not 404, as on RabbitMQ
	}
	file, err := definitions.ExportVhost(r.vhost)
	if err != nil {
		return err
	}
	return r.answerExport(export{Format: "single_virtual_host", Vhost: r.vhost.Name, File: file})
}

func (r *request) answerExport(e export) error {
	e.RabbitVersion, e.identity = session.RabbitMQVersion, r.identity()
	if name := r.URL.Query().Get("download"); name != "" {
		r.out.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": name}))
	}
	return r.answer(e)
}
