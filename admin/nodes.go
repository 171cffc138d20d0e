package admin

import (
	"os"
	"runtime/metrics"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

type nodeView struct {
	Name       string   `json:"name"`
	Type       string   `json:"type"`
	Running    bool     `json:"running"`
	Partitions []string `json:"partitions"`
	PID        string   `json:"os_pid"`
	Uptime     int64    `json:"uptime"`
	Processors int      `json:"processors"`
	MemoryUsed uint64   `json:"mem_used"`
	// MemoryLimit is the budget for messages. Past it they go to disk, so MemoryAlarm never goes off.
	MemoryLimit int64  `json:"mem_limit"`
	MemoryAlarm bool   `json:"mem_alarm"`
	DiskFree    int64  `json:"disk_free"`
	DiskLimit   int64  `json:"disk_free_limit"`
	DiskAlarm   bool   `json:"disk_free_alarm"`
	FilesOpen   int    `json:"fd_used,omitempty"`
	FilesLimit  uint64 `json:"fd_total,omitempty"`
}

func (a *api) viewNode() (nodeView, error) {
	free, limit, err := a.Store.Space()
	view := nodeView{
		Name: a.node, Type: "disc", Running: true, Partitions: []string{}, PID: strconv.Itoa(os.Getpid()),
		Uptime: time.Since(a.started).Milliseconds(), Processors: len(a.Cores), MemoryUsed: memoryUsed(), MemoryLimit: a.Memory,
		DiskFree: free, DiskLimit: limit, DiskAlarm: free < limit,
	}
	// These two are left out where the system does not tell.
	if open, err := os.ReadDir("/dev/fd"); err == nil {
		view.FilesOpen = len(open)
	}
	if files := new(unix.Rlimit); unix.Getrlimit(unix.RLIMIT_NOFILE, files) == nil {
		view.FilesLimit = files.Cur
	}
	return view, err
}

// memoryUsed returns what the Go runtime holds of the system's memory.
func memoryUsed() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

func listNodes(r *request) error {
	view, err := r.viewNode()
	if err != nil {
		return err
	}
	return answerEach(r, []nodeView{view}, func(n nodeView) (string, string) { return "", n.Name }, func(n nodeView) nodeView { return n })
}

func getNode(r *request) error {
	if r.PathValue("name") != r.node {
		return notFound()
	}
	view, err := r.viewNode()
	if err != nil {
		return err
	}
	return r.answer(view)
}
