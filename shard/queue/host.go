package queue

import (
	"container/list"
	"log/slog"
	"slices"
	"time"

	"github.com/warrenmq/warren/frame/message"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard/pool"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/timerwheel"
)

// retryAfter is the wait after a failure that may pass: of the disk, or of a held dead letter.
const retryAfter = time.Second

// Host is what the queues of one shard share. It and they belong to one goroutine.
type Host struct {
	// Now is the Unix time as the queues see it. It must be set after whatever is handed to
	// them was received, or deadlines would come early.
	Now time.Duration
	// Wheel holds the queues' timers. The caller advances it.
	Wheel   timerwheel.Wheel
	Buffers *pool.Bytes
	Bodies  *message.Bodies
	Disk    *store.Disk
	Log     *slog.Logger
	// Budget is the memory that messages may take.
	Budget int
	// Abandoned is called for a queue that is to be deleted for lack of use: by x-expires or auto-delete.
	Abandoned func(*Queue)
	// NeedsSync is set by a change that must be synced before a client is told of it. The caller clears it.
	NeedsSync bool
	// Stopping ends deliveries, paging and the moves of delay lines.
	Stopping bool

	meters meters
	totals Totals
	chunks pool.Of[Chunk]
	stale  []*Queue
	dying  ring.FIFO[*Queue]

	// The memory of chunks that are in no page, in one that is being written, and in one that has been.
	unpaged, writing, cached int
	cache                    list.List         // pages with cached memory, oldest first
	holders                  ring.FIFO[*Queue] // all that have unpaged memory, and some that had
	maxHolders               int
	backlogs                 ring.FIFO[*Queue] // those past their paging threshold

	segment       *store.SegmentWriter // open
	segmentPages  []*page
	segmentWrites int

	wanted    ring.FIFO[*page]
	reads     int
	readBytes int64

	logFiles       ring.FIFO[logFile]
	lastGeneration uint32
	pageCount      int // in the files' lists
}

// Dispatch serves the consumers of every queue that has changed. Queues put that off, so that
// many publishes and acknowledgements lead to one pass.
func (h *Host) Dispatch() {
	n := len(h.stale)
	for _, q := range h.stale[:n] {
		q.listed = false
		q.refresh()
	}
	h.stale = slices.Delete(h.stale, 0, n) // those that follow have work left for the next
}

func (h *Host) later(retry func()) { h.Wheel.Set(&timerwheel.Timer{Fire: retry}, h.Now+retryAfter) }
