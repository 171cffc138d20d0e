//go:build soak

package soak

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"
)

const (
	// margin is how much higher a gauge may be in the last third than in the first, on top of its slack.
	margin = 0.2
	// quantile stands for a third: it is near the top of the backlog's cycle, but passes over a chance peak.
	quantile = 0.9

	samplesPerRun, samplesPerLine = 600, 30
	mebibyte                      = 1 << 20
)

// gauge is something of which the broker must not use more and more.
type gauge struct {
	name        string
	metric      string // or empty for the size of the data directory
	unit, slack float64
}

func gauges() []gauge {
	return []gauge{
		{"RSS MiB", "rabbitmq_process_resident_memory_bytes", mebibyte, 16},
		{"heap MiB", "go_memstats_heap_inuse_bytes", mebibyte, 16},
		{"goroutines", "go_goroutines", 1, 10},
		{"descriptors", "rabbitmq_process_open_fds", 1, 10},
		{"queues", "rabbitmq_queues", 1, 100},
		{"disk MiB", "", mebibyte, 64},
	}
}

// watch samples the gauges until ctx ends, and returns each one's values.
func (b *broker) watch(ctx context.Context) [][]float64 {
	samples, start := make([][]float64, len(gauges())), time.Now()
	if err := every(ctx, *duration/samplesPerRun, func() error {
		metrics, err := b.get("/metrics")
		if err != nil {
			return err
		}
		var line bytes.Buffer
		for i, g := range gauges() {
			value, err := b.read(g, metrics)
			if err != nil {
				return err
			}
			samples[i] = append(samples[i], value/g.unit)
			fmt.Fprintf(&line, "  %s %4.0f", g.name, value/g.unit)
		}
		if len(samples[0])%samplesPerLine == 0 {
			b.Logf("%6v%s", time.Since(start).Round(time.Second), &line)
		}
		return nil
	}); err != nil {
		b.Error(err)
	}
	return samples
}

func (b *broker) read(g gauge, metrics []byte) (value float64, _ error) {
	if g.metric != "" {
		match := regexp.MustCompile(`(?m)^` + g.metric + ` (.*)$`).FindSubmatch(metrics)
		if match == nil {
			return 0, fmt.Errorf("there is no metric %s", g.metric)
		}
		return strconv.ParseFloat(string(match[1]), 64)
	}
	files, err := os.ReadDir(b.data)
	for _, file := range files {
		if info, err := file.Info(); err == nil { // or else it has just been removed
			value += float64(info.Size())
		}
	}
	return value, err
}

func checkFlat(t *testing.T, samples [][]float64) {
	for i, g := range gauges() {
		third := len(samples[i]) / 3
		if third == 0 {
			t.Errorf("%s has too few samples", g.name)
			continue
		}
		level := func(n int) float64 {
			return slices.Sorted(slices.Values(samples[i][n*third:][:third]))[int(quantile*float64(third))]
		}
		limit, report := level(0)*(1+margin)+g.slack, t.Logf
		if level(2) > limit {
			report = t.Errorf
		}
		report("%-12s by thirds: %4.0f %4.0f %4.0f (limit %.0f)", g.name, level(0), level(1), level(2), limit)
	}
}
