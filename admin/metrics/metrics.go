// Package metrics shows the broker's totals to Prometheus: under RabbitMQ's names where it has
// them, so that its Grafana dashboards work, and under Warren's own for the rest.
// Nothing is sampled between scrapes, and no series is named after anything that a client made.
//
// The broker does not import this package by itself, because importing Prometheus's library adds
// /debug/vars to the program's http.DefaultServeMux.
package metrics

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/warrenmq/warren/admin"
)

// Serve answers a scrape. It is for warren.Options.Metrics.
func Serve(w http.ResponseWriter, r *http.Request, s *admin.Snapshot) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "rabbitmq"}),
		prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
			family{"rabbitmq_", out}.rabbitMQ(s)
			family{"warren_", out}.warren(s)
		}),
	)
	promhttp.HandlerFor(registry, promhttp.HandlerOpts{}).ServeHTTP(w, r)
}

// family sends metrics whose names have one prefix.
type family struct {
	prefix string
	out    chan<- prometheus.Metric
}

// describe takes labels as pairs of a name and a value.
func (f family) describe(name, help string, labels []string) *prometheus.Desc {
	fixed := make(prometheus.Labels)
	for i := 0; i < len(labels); i += 2 {
		fixed[labels[i]] = labels[i+1]
	}
	return prometheus.NewDesc(f.prefix+name, help, nil, fixed)
}

func (f family) gauge(name, help string, value int64, labels ...string) {
	f.out <- prometheus.MustNewConstMetric(f.describe(name, help, labels), prometheus.GaugeValue, float64(value))
}

func (f family) counter(name, help string, value int64, labels ...string) {
	f.out <- prometheus.MustNewConstMetric(f.describe(name+"_total", help, labels), prometheus.CounterValue, float64(value))
}

func (f family) summary(name, help string, count uint64, sum float64, labels ...string) {
	f.out <- prometheus.MustNewConstSummary(f.describe(name, help, labels), count, sum, nil)
}
