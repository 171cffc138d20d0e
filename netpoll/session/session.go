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

// mark is something to do once a flight has landed: release a slab, confirm, or go on with a method.
type mark struct {
	flight uint64

	slab *slab

	confirms *channel
	upTo     uint64

	then func()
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

// Ready puts the session on the lists for whatever it can do with its socket now.
func (s *Session) Ready() {
	if s.wantsInput() && s.socket.Readable() {
		if s.floods {
			s.host.flooding.add(s)
		} else {
			s.host.reading.add(s)
		}
	}
	if s.phase != closed && s.out.size() > 0 && s.socket.Writable() {
		s.host.writing.add(s)
	}
}

func (s *Session) wantsInput() bool {
	return s.phase != closed && !s.peerGone && !s.throttled() && !s.backedUp()
}

// throttled reports whether the broker, and not the peer, is why the socket is not read.
func (s *Session) throttled() bool {
	r := &s.host.room
	return s.sender.Full() || s.parkedBytes >= maxParked || s.paused || s.move != nil || s.listed&r.line.bit != 0 ||
		s.parkedBytes > harmless && r.crowded()
}

// read handles one read's worth of input and returns its size.
func (s *Session) read() int {
	if !s.wantsInput() || s.awaitTurn() {
		return 0
	}
	free := s.host.free()
	free = free[:min(len(free), s.host.readLimit)]
	if s.host.shard.Crowded() || s.host.lowOnSpace && s.host.room.crowded() {
		free = free[:crowdedRead]
	}
	n, err := s.socket.Read(free)
	s.floods = n == len(free)
	if err != nil {
		s.lose(err)
	} else if n > 0 {
		s.heard = true
		s.received.Add(n, s.host.now)
		slab := s.host.claim(n)
		s.feed(free[:n])
		s.marks.Push(mark{flight: s.sender.Flight(), slab: slab})
	}
	s.watchTrickle(n)
	s.send()
	return n
}

// advance acts on deliveries and landed flights.
func (s *Session) advance() {
	if s.move != nil && s.move.fenced {
		s.cross()
		return
	}
	s.deliver()
	for s.markDue() {
		switch m := s.marks.Pop(); {
		case m.slab != nil:
			s.host.release(m.slab)
		case m.confirms != nil:
			m.confirms.confirm(m.upTo)
		default:
			m.then()
		}
	}
	s.windDown()
	if s.send(); s.move != nil {
		s.fence()
	} else if s.reviewed != s.host.load.start {
		s.review()
	}
}

func (s *Session) markDue() bool {
	return s.marks.Len() > 0 && s.marks.At(0).flight <= s.sender.Landed()
}

// send ends a turn: it sends what the turn has gathered, and books the next.
func (s *Session) send() {
	if s.host.publishes > 0 {
		s.endTurn()
	}
	s.weigh()
	s.host.makeRoom()
	s.host.published.Add(s.host.publishes, s.host.now)
	s.host.publishes = 0
	s.markConfirms()
	s.sender.Send()
	if s.markDue() {
		s.host.advancing.add(s)
	}
	s.Ready()
}

// after has f called once the shards have applied everything so far.
func (s *Session) after(f func()) {
	s.markConfirms()
	s.marks.Push(mark{flight: s.sender.Flight(), then: f})
}

func (s *Session) landed(refusals []queue.Refusal, err error) {
	if err != nil && (s.move == nil || !s.move.fenced) { // a fence promises nothing
		s.disowned = true
		s.fail(frame.Errorf(frame.InternalError, "the broker cannot write to its disk"), 0)
	}
	for _, r := range refusals {
		id, number := splitToken(r.Token)
		ch := s.channels[id]
		ch.refused = append(ch.refused, number)
	}
	s.host.advancing.add(s)
}

// write writes once.
func (s *Session) write() {
	if s.phase == closed {
		return
	}
	s.host.vectors = s.out.pending(s.host.vectors[:0])
	n, err := s.socket.Write(s.host.vectors)
	if s.sent.Add(n, s.host.now); err != nil {
		// What the peer sent before it went still counts, so the end is left to the reads.
		s.mute, n = true, s.out.size()
	}
	wasBackedUp := s.out.size() >= maxBacklog
	if s.out.discard(n); n > 0 {
		s.wrote = s.host.now
	}
	s.weigh()
	if s.spoke = true; wasBackedUp && !s.backedUp() {
		s.unstall()
	}
	if s.canDeliver() || s.phase == ended {
		s.host.advancing.add(s)
	}
	s.Ready()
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
