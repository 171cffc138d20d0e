package differential

import (
	"iter"
	"math/rand/v2"

	"github.com/warrenmq/warren/frame"
)

// opening is how many operations at the start of a sequence only build topology.
const opening = 30

// generator chooses operations by its seed and by the model, so brokers that agree get the same sequence every time.
type generator struct {
	*model
	random *rand.Rand
	// hasQuorum makes the first lane's work queue a quorum queue. That slows RabbitMQ down, so few seeds do.
	hasQuorum bool
	// serial numbers messages and consumers.
	serial   int
	bindings []frame.Method
}

// move is a kind of operation. Its choose returns nil where the operation has no sense or would race.
type move struct {
	weight int
	choose func(address) frame.Method
}

func newGenerator(seed uint64) *generator {
	return &generator{random: rand.New(rand.NewPCG(seed, 0)), hasQuorum: seed%4 == 0}
}

func (g *generator) sequence(length int) script {
	building := []move{{14, g.declareQueue}, {10, g.declareExchange}, {14, g.bindQueue}, {3, g.bindExchange}}
	all := append([]move{
		{3, g.unbind}, {2, g.deleteQueue}, {1, g.deleteExchange}, {2, g.purge},
		{90, g.publish}, {30, g.get}, {10, g.consume}, {8, g.cancel}, {12, g.qos}, {120, g.settle}, {3, g.recover},
		{10, g.selectMode}, {60, g.endTransaction}, {2, g.closeChannel}, {1, g.closeConnection}, {3, g.blunder},
	}, building...)
	// Each seed has its own mix, so that queues run full in some and starve in others.
	for i := range all {
		all[i].weight *= oneOf(g, 1, 2, 2, 4)
	}

	return func(m *model) iter.Seq[command] {
		g.model = m
		return func(yield func(command) bool) {
			for i := range length {
				moves := all
				if i < opening {
					moves = building
				}
				if !yield(g.next(moves)) {
					return
				}
			}
		}
	}
}

func (g *generator) next(moves []move) command {
	for {
		at := address{g.random.IntN(connections), oneOf[uint16](g, 1, 2, deadLetterChannel)}
		operation := command{address: at, method: g.draw(moves).choose(at)}
		switch operation.method.(type) {
		case nil:
			continue
		case *frame.BasicPublish:
			operation.properties, operation.body = g.content()
		case *frame.ConnectionClose:
			operation.channel = 0
		}
		return operation
	}
}

func (g *generator) draw(moves []move) move {
	total := 0
	for _, m := range moves {
		total += m.weight
	}
	lot := g.random.IntN(total)
	for ; lot >= moves[0].weight; moves = moves[1:] {
		lot -= moves[0].weight
	}
	return moves[0]
}

func (g *generator) chance(percent int) bool { return g.random.IntN(100) < percent }

func oneOf[T any](g *generator, choices ...T) T { return choices[g.random.IntN(len(choices))] }

// integer returns a small number in any width.
func (g *generator) integer(n byte) frame.Value {
	return oneOf(g,
		frame.Int(int64(n)),
		frame.Value{Kind: frame.KindInt32, Data: []byte{0, 0, 0, n}},
		frame.Value{Kind: frame.KindInt16, Data: []byte{0, n}},
		frame.Value{Kind: frame.KindUint8, Data: []byte{n}})
}
