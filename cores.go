package warren

import (
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"sync"
	"time"

	"github.com/warrenmq/warren/netpoll"
	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/pprof"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/topology"
)

const (
	ringSize = 256
	// shutdownGrace is how long clients have to answer the broker's close.
	shutdownGrace = time.Second
)

// cores are the threads that do the broker's work: on each, a poller drives a core.
type cores struct {
	log     *slog.Logger
	pollers []*netpoll.Poller
	cores   []*core.Core // those that have been started
	running sync.WaitGroup
	turn    int // the core for the next connection
}

func startCores(options *Options, definitions *topology.Topology) (_ *cores, err error) {
	c := &cores{log: options.Logger}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.stop())
		}
	}()
	var processors []int
	if options.Pin {
		if processors, err = shard.Processors(); err != nil {
			return nil, fmt.Errorf("cannot pin shards: %w", err)
		}
	}
	clock := shard.SystemClock()
	shards := shard.Config{RingSize: ringSize, Clock: clock}
	for range options.Shards {
		poller, err := netpoll.Open()
		if err != nil {
			return nil, fmt.Errorf("cannot start a shard: %w", err)
		}
		c.pollers, shards.Wake = append(c.pollers, poller), append(shards.Wake, poller.Wake)
	}
	sessions := &session.Config{
		Topology: definitions, Clock: clock, Log: options.Logger, Version: Version,
		HandshakeTimeout: options.HandshakeTimeout, AckTimeout: options.AckTimeout,
	}
	for _, s := range shard.New(shards) {
		if err := c.start(core.New(s, sessions, c.pollers[s.Index].Wake), processors); err != nil {
			return nil, fmt.Errorf("cannot pin shard %d: %w", s.Index, err)
		}
	}
	return c, nil
}

// start runs a core, on one of the processors if there are any.
func (c *cores) start(next *core.Core, processors []int) error {
	i := next.Shard.Index
	run := func() {
		defer c.running.Done()
		pprof.LabelShard(i)
		if err := c.pollers[i].Run(next); err != nil {
			// Its queues could never be reached again.
			panic(fmt.Errorf("shard %d: %w", i, err))
		}
	}
	c.running.Add(1)
	if processors == nil {
		go run()
	} else if err := shard.GoPinned(processors[i%len(processors)], run); err != nil {
		c.running.Done()
		return err
	}
	c.cores = append(c.cores, next)
	return nil
}

// adopt hands a new connection to the next core in turn.
func (c *cores) adopt(fd int, peer netip.AddrPort) {
	poller, to := c.pollers[c.turn], c.cores[c.turn]
	c.turn = (c.turn + 1) % len(c.cores)
	to.Post(func() {
		socket, err := poller.Attach(fd)
		if err != nil {
			c.log.Error("cannot serve a connection", "peer", peer, "error", err)
			return
		}
		socket.Ready = to.Sessions.Open(socket, peer).Ready
	})
}

// stop ends the connections, and then the cores. No more may be adopted.
func (c *cores) stop() error {
	var connected sync.WaitGroup
	for _, each := range c.cores {
		connected.Add(1)
		each.Post(func() { each.Sessions.Shutdown(shutdownGrace, connected.Done) })
	}
	connected.Wait()
	for _, p := range c.pollers {
		p.Stop()
	}
	c.running.Wait()
	var errs []error
	for _, p := range c.pollers {
		errs = append(errs, p.Close())
	}
	return errors.Join(errs...)
}
