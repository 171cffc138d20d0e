package session

import (
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/warrenmq/warren/frame"
	"github.com/warrenmq/warren/ring"
	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/queue"
	"github.com/warrenmq/warren/timerwheel"
	"github.com/warrenmq/warren/topology"
)

// What one connection may make the broker hold. A room bounds their sum.
const (
	// maxParked is the frames that wait behind unanswered methods before the socket is no longer read.
	maxParked = 1 << 20
	// deliveryBacklog is the unwritten output at which deliveries wait in their queues.
	deliveryBacklog = 512 << 10
	// maxWaiting is the deliveries that may wait for that, over all consumers, before queues send no more.
	maxWaiting = 1 << 20
	// maxBacklog is the unwritten output at which the socket is no longer read. It is far above
	// deliveryBacklog, so that a client that writes without reading meanwhile does not deadlock.
	maxBacklog = 32 << 20
)

// Socket is a non-blocking connection. Read and Write return 0 when the kernel is not ready.
type Socket interface {
	Readable() bool
	Writable() bool
	// Drained reports whether all that the peer has written so far has been read.
	Drained() bool
	Read([]byte) (int, error)
	Write([][]byte) (int, error)
	// Leave ends its events, and Join has them come on a core.
	Leave()
	Join(core int) error
	// Retry takes the place of an event.
	Retry()
	CloseWrite()
	Close()
}

type phase uint8

const (
	awaitingHeader phase = iota
	awaitingStartOk
	// loggingIn has a login whose answer is being held back.
	loggingIn
	awaitingTuneOk
	awaitingOpen
	running
	// ending takes no more frames, and finishes with those it has and then with its channels.
	ending
	// ended has given everything back, and waits for the peer to go.
	ended
	closed
)

// Session is one connection.
type Session struct {
	host      *Host
	socket    Socket
	transport Transport
	id        uint64
	phase     phase
	listed    uint8 // the worklists that it is on

	userName, mechanism string
	access              topology.Access // only its User until the vhost is open
	publishesFreely     bool
	writable            map[string]struct{} // exchanges that it may publish to, unless freely
	properties          frame.Table         // the client's
	connectedAt         time.Time
	received, sent      queue.Meter // bytes
	channelMax          int
	frameMax            int

	carry       []byte // the start of a frame whose end has not been read
	out         output
	sender      *shard.Sender
	marks       ring.FIFO[mark]
	waiting     ring.FIFO[waitingDelivery]
	waitingCost int
	creditLimit *atomic.Int32 // read by shards, so it is kept away from what changes all the time
	channels    map[uint16]*channel
	latest      *channel // saves the lookup while frames keep to one channel

	confirming   []*channel // those with publishes that no mark covers yet
	stalled      []*channel
	blocked      bool // told to stop publishing
	paused       bool // while a manual clock moves
	exclusive    []*topology.Queue
	busyChannels int
	parkedBytes  int
	heldBytes    int

	trickle  trickle
	floods   bool // its last read left more
	move     *move
	reviewed time.Duration // the start of the load period in which it last was

	share
	admission
	closing
	heartbeat
	deadline timerwheel.Timer // of the handshake, then of the close
}

// Open starts a session. Its Ready must be called whenever the socket may have become ready.
func (h *Host) Open(socket Socket, transport Transport) *Session {
	s := &Session{host: h, socket: socket, transport: transport, id: h.config.Topology.NewID(), frameMax: handshakeFrameMax}
	s.creditLimit = new(atomic.Int32)
	s.out.buffers = &h.shard.Buffers
	s.sender = h.shard.NewSender(s.landed)
	s.deadline.Fire, s.trickle.sip.Fire = s.timeOut, s.takeSip
	h.wheel.Set(&s.deadline, h.config.Clock.Now()+h.config.HandshakeTimeout)
	h.sessions[s] = struct{}{}
	s.meet()
	s.Ready()
	return s
}

// sortedChannels gives the same order each time, so that a simulation can be repeated.
func (s *Session) sortedChannels() []*channel { return sortedValues(s.channels) }

func (ch *channel) sortedConsumers() []*consumer { return sortedValues(ch.consumers) }

func sortedValues[K cmp.Ordered, V any](m map[K]V) (values []V) {
	for _, key := range slices.Sorted(maps.Keys(m)) {
		values = append(values, m[key])
	}
	return values
}

// reply queues a method for the peer.
func (s *Session) reply(channel uint16, m frame.Method) {
	s.host.encoded = frame.AppendMethod(s.host.encoded[:0], channel, m)
	s.out.write(s.host.encoded)
}
