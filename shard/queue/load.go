package queue

import (
	"errors"

	"github.com/warrenmq/warren/shard/store"
)

const (
	// What a shard reads at a time.
	maxReads     = 16
	maxReadBytes = 8 << 20
	// readAheadPages is how far beyond its head a queue that is being drained is read.
	readAheadPages = 4
)

// fetch has a page's bytes read back, unless that is under way or has failed.
func (p *page) fetch() {
	if !p.loading && p.err == nil {
		p.loading = true
		p.queue.host.wanted.Push(p)
		p.queue.host.startReads()
	}
}

// Reading reports whether any page is on its way from the disk.
func (h *Host) Reading() bool { return h.reads > 0 }

func (h *Host) startReads() {
	for h.wanted.Len() > 0 && h.reads < maxReads && h.readBytes < maxReadBytes {
		p := h.wanted.Pop()
		h.reads, h.readBytes = h.reads+1, h.readBytes+p.Size()
		h.Disk.Read(&p.Page, func(contents store.Contents, err error) {
			h.reads, h.readBytes = h.reads-1, h.readBytes-p.Size()
			p.arrived(contents, err)
			h.startReads()
		})
	}
}

func (p *page) arrived(contents store.Contents, err error) {
	q, waiters := p.queue, p.waiters
	p.loading, p.waiters = false, nil
	switch {
	case p.freed:
	case err == nil:
		p.load(contents)
	default:
		p.fail(err)
	}
	q.changed()
	q.offerDeaths()
	for _, retry := range waiters {
		retry()
	}
}

// fail stops the queue at this page: its messages are neither served nor skipped.
func (p *page) fail(err error) {
	q := p.queue
	p.err = err
	q.host.Log.Error("a queue is held up by messages that cannot be read", "queue", q.Definition.Name, "error", err)
	if _, damaged := errors.AsType[*store.DamageError](err); !damaged {
		q.host.later(func() {
			p.err = nil
			q.changed()
			q.offerDeaths()
		})
	}
}

// readAhead fetches the pages that follow a chunk's, while memory is plentiful.
func (c *Chunk) readAhead() {
	h, current, fresh := c.queue.host, c.page, &c.level.fresh
	c.queue.reading = current
	for next, pages := fresh.first, 0; next != nil && next.page != nil && pages < readAheadPages; next = fresh.next(next) {
		if next.page != current {
			current = next.page
			if pages++; next.data == nil && h.cached+h.unpaged < h.Budget/2 {
				current.fetch()
			}
		}
	}
}

// HeadOnDisk reports whether the next message would have to be read first.
func (q *Queue) HeadOnDisk() bool {
	q.refresh()
	return q.length > 0 && q.head().Chunk.data == nil
}

// ReadHead reads a head that is on disk and then calls done, or else returns why it cannot.
func (q *Queue) ReadHead(done func()) error {
	c := q.head().Chunk
	if c.page.err == nil {
		c.page.waiters = append(c.page.waiters, done)
		c.page.fetch()
		c.readAhead()
	}
	return c.page.err
}
