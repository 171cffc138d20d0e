package core

import (
	"context"

	"github.com/warrenmq/warren/shard"
)

// Peek carries out a peek. Each of its steps has a round of the queue's core to itself.
func (g Group) Peek(ctx context.Context, p *shard.Peek) error {
	home := g[p.Queue.Shard:][:1]
	for !p.Done {
		if ctx.Err() != nil {
			home.Visit(func(_ *Core, done func()) {
				p.Stop()
				done()
			})
			return ctx.Err()
		}
		home.Visit(func(c *Core, done func()) { p.Step(c.Shard, done) })
		p.Detach()
	}
	return p.Err
}
