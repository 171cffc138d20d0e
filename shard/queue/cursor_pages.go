package queue

import "slices"

// maxFetched is how many pages a cursor keeps an eye on, to fold them once their loans have ended.
const maxFetched = 64

// fetch reads the cursor's page and then calls done, or else returns why it cannot.
func (c *Cursor) fetch(done func()) error {
	p := c.page
	if p.err != nil {
		return p.err
	}
	if !p.loading {
		c.fetched = append(c.fetched[max(0, len(c.fetched)+1-maxFetched):], p)
	}
	p.waiters = append(p.waiters, done)
	p.fetch()
	return nil
}

// tidy gives up the pages that the cursor has read and passed, so that a long walk pushes nothing out of the cache.
func (c *Cursor) tidy() {
	c.fetched = slices.DeleteFunc(c.fetched, func(p *page) bool {
		if p.loading || p == c.page || slices.ContainsFunc(c.ahead, func(n *track) bool { return n.page == p }) {
			return false
		}
		if head := p.level.head(); !p.freed && p.stub == nil && (head == nil || head.page != p) {
			p.evict()
		}
		return p.freed || p.stub != nil
	})
}
