package warren

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/warrenmq/warren/netpoll"
	"github.com/warrenmq/warren/netpoll/core"
	"github.com/warrenmq/warren/netpoll/session"
	"github.com/warrenmq/warren/pprof"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/topology"
)

const (
	ringSize = 256
	// shutdownGrace is how long clients have to answer the broker's close.
	shutdownGrace = time.Second
	fullDiskRetry = 200 * time.Millisecond
)

// cores are the threads that do the broker's work: on each, a poller drives a core.
type cores struct {
	log      *slog.Logger
	pollers  []*netpoll.Poller
	cores    core.Group
	store    *store.Store
	sessions *session.Config
	failed   chan struct{}
	stopping chan struct{}
	running  sync.WaitGroup // the cores and their disk jobs
	turn     atomic.Uint32  // counts connections
}

func startCores(options *Options, fs store.FS, sessions *session.Config) (_ *cores, err error) {
	c := &cores{log: options.Logger, sessions: sessions, failed: make(chan struct{}), stopping: make(chan struct{})}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.close())
		}
	}()
	var processors []int
	if options.Pin {
		if processors, err = shard.Processors(); err != nil {
			return nil, fmt.Errorf("cannot pin shards: %w", err)
		}
	}
	config := shard.Config{RingSize: ringSize, Clock: sessions.Clock, Memory: int(options.Memory), Log: options.Logger}
	if options.Clock != nil {
		config.Clock = &options.Clock.time
	}
	for i := range options.Shards {
		poller, err := netpoll.Open()
		if err != nil {
			return nil, fmt.Errorf("cannot start a shard: %w", err)
		}
		c.pollers = append(c.pollers, poller)
		config.Links = append(config.Links, shard.Link{Wake: poller.Wake, Disk: c.diskRunner(i)})
	}
	shards := shard.New(config)
	storage := store.Options{MinFree: options.MinFreeDisk, Log: options.Logger, Failed: func(error) { close(c.failed) }, AwaitSpace: c.awaitSpace}
	if c.store, err = shard.Open(fs, storage, sessions.Topology, shards); err != nil {
		return nil, err
	}
	for i, s := range shards {
		c.cores = append(c.cores, core.New(s, sessions, c.pollers[i].Wake))
	}
	if err := c.start(processors); err != nil {
		return nil, err
	}
	return c, nil
}

// awaitSpace has a log wait out a full disk, unless the broker is to stop.
func (c *cores) awaitSpace() bool {
	select {
	case <-time.After(fullDiskRetry):
		return true
	case <-c.stopping:
		return false
	}
}

// diskRunner gives each of a core's disk jobs a goroutine. The shard bounds their number.
func (c *cores) diskRunner(i int) store.Runner {
	return func(work, done func()) {
		c.running.Go(func() {
			work()
			c.cores[i].Post(done)
		})
	}
}

// start runs the cores, each on one of the processors if there are any. Either all run or none does.
func (c *cores) start(processors []int) (err error) {
	decided := make(chan struct{})
	defer close(decided)
	for i := 0; i < len(c.cores) && err == nil; i++ {
		run := func() {
			defer c.running.Done()
			if <-decided; err == nil {
				c.run(i)
			}
		}
		c.running.Add(1)
		if processors == nil {
			go run()
		} else if pinErr := shard.GoPinned(processors[i%len(processors)], run); pinErr != nil {
			c.running.Done()
			err = fmt.Errorf("cannot pin shard %d: %w", i, pinErr)
		}
	}
	return err
}

func (c *cores) run(i int) {
	pprof.LabelShard(i)
	c.pollers[i].Wake() // for whatever came due while the broker was down
	if err := c.pollers[i].Run(c.cores[i]); err != nil {
		// Its queues could never be reached again.
		panic(fmt.Errorf("shard %d: %w", i, err))
	}
}

// adopt hands a new connection to the next core in turn.
func (c *cores) adopt(conn netpoll.Conn) { c.adoptAs(conn, nil) }

func (c *cores) adoptAs(conn netpoll.Conn, user *topology.User) {
	transport := session.Transport{Peer: conn.Peer, Local: conn.Local, TLS: conn.TLS, User: user}
	i := int(c.turn.Add(1)-1) % len(c.cores)
	c.cores[i].Post(func() {
		socket, err := c.pollers[i].Attach(conn)
		if err != nil {
			c.log.Error("cannot serve a connection", "peer", transport.Peer, "error", err)
			return
		}
		socket.Ready = c.cores[i].Sessions.Open(roamingSocket{socket, c.pollers}, transport).Ready
	})
}

// roamingSocket is a socket that knows the cores by their numbers.
type roamingSocket struct {
	*netpoll.Socket
	pollers []*netpoll.Poller
}

func (s roamingSocket) Join(core int) error { return s.Enter(s.pollers[core]) }

// dial opens a connection from inside the broker, which acts as the user.
func (c *cores) dial(user *topology.User) (net.Conn, error) {
	near, far, err := netpoll.Pair()
	if err == nil {
		c.adoptAs(far, user)
	}
	return near, err
}

// stop ends the connections, and then the cores. No more may be adopted.
func (c *cores) stop() error {
	for _, step := range core.StopSteps(shutdownGrace) {
		c.cores.Visit(step)
	}
	for _, p := range c.pollers {
		p.Stop()
	}
	return c.close()
}

func (c *cores) close() error {
	c.running.Wait()
	var errs []error
	for _, p := range c.pollers {
		errs = append(errs, p.Close())
	}
	if c.store != nil {
		errs = append(errs, c.store.Close())
	}
	return errors.Join(errs...)
}
