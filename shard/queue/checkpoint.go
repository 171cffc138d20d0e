package queue

// A checkpoint is not a file or a pause here. Each chunk and page that recovery needs holds the log
// file that has its record, and a file that nothing holds is retired. When there are too many, the
// oldest is emptied a little at a time: its chunks go to pages, and its pages are recorded again.

const (
	// maxLogFiles bounds the time that a restart takes.
	maxLogFiles = 4
	// pagesPerLogFile is how many page records earn the log one more file, so
	// that recording them again stays a small part of what it writes.
	pagesPerLogFile = 1 << 15
	// recordsPerRound keeps a checkpoint from holding up the sockets.
	recordsPerRound = 512
)

// logFile counts what holds one file. Its lists may also have what no longer does.
type logFile struct {
	generation uint32
	holds      int
	queues     []*Queue
	pages      []*page
}

// currentFile returns the file that new records go to.
func (h *Host) currentFile() *logFile {
	for h.lastGeneration < h.Disk.Generation() {
		h.lastGeneration++
		h.logFiles.Push(logFile{generation: h.lastGeneration})
	}
	return h.logFiles.Last()
}

func (h *Host) holdChunk(c *Chunk) {
	f, q := h.currentFile(), c.queue
	f.holds++
	if c.generation = f.generation; q.generation != f.generation {
		q.generation, f.queues = f.generation, append(f.queues, q)
	}
}

func (h *Host) holdPage(p *page) {
	f := h.currentFile()
	f.holds++
	h.pageCount++
	p.generation, f.pages = f.generation, append(f.pages, p)
}

// letGo ends a hold, if there is one.
func (h *Host) letGo(generation *uint32) {
	if *generation != 0 {
		h.logFiles.At(int(*generation-h.logFiles.At(0).generation)).holds--
		*generation = 0
	}
}

// cleanLog reports whether it has left work that it could do at once.
func (h *Host) cleanLog() (more bool) {
	h.currentFile()
	for h.logFiles.Len() > 1 && h.logFiles.At(0).holds == 0 {
		f := h.logFiles.Pop()
		h.pageCount -= len(f.pages)
		h.Disk.Retire(f.generation + 1)
	}
	if h.logFiles.Len() == 1 || h.logFiles.Len() <= maxLogFiles+h.pageCount/pagesPerLogFile && !h.Disk.Low() {
		return false
	}
	for range recordsPerRound {
		switch f := h.logFiles.At(0); {
		case len(f.pages) > 0:
			p := f.pages[0]
			h.pageCount--
			if f.pages = f.pages[1:]; p.generation == f.generation {
				p.record()
			}
		case len(f.queues) > 0 && h.canSpill():
			if f.queues[0].spill(f.generation) {
				f.queues = f.queues[1:]
			}
		default:
			return f.holds == 0
		}
	}
	return true
}
