package pool

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestOfReusesUpToItsLimit(t *testing.T) {
	var p Of[bool]
	for range keptObjects + 10 {
		p.Put(new(true))
	}
	reused := 0
	for *p.Get() {
		reused++
	}
	if reused != keptObjects {
		t.Errorf("reused %d objects, want %d", reused, keptObjects)
	}
}

func TestBytesNeverLendsABufferTwice(t *testing.T) {
	sizes := rapid.IntRange(0, 2<<maxClass)
	rapid.Check(t, func(t *rapid.T) {
		var p Bytes
		var held, want [4][]byte
		slots := rapid.IntRange(0, len(held)-1)
		t.Repeat(map[string]func(*rapid.T){
			"replace": func(t *rapid.T) {
				i, size := slots.Draw(t, "slot"), sizes.Draw(t, "size")
				p.Put(held[i])
				if held[i], want[i] = p.Get(size), nil; cap(held[i]) < size || cap(held[i]) > max(2*size, 1<<minClass) {
					t.Fatalf("room for %d", cap(held[i]))
				}
			},
			"append": func(t *rapid.T) {
				i := slots.Draw(t, "slot")
				more := bytes.Repeat([]byte{byte(i + 1)}, sizes.Draw(t, "size"))
				held[i], want[i] = p.Append(held[i], more), append(want[i], more...)
			},
			"": func(t *rapid.T) {
				lent := 0
				for i, b := range held {
					if lent += cap(b); !bytes.Equal(b, want[i]) {
						t.Fatalf("buffer %d has changed", i)
					}
				}
				if p.Lent() != lent {
					t.Fatalf("Lent = %d, want %d", p.Lent(), lent)
				}
			},
		})
	})
}

func TestBytesReusesUpToItsLimit(t *testing.T) {
	const size = 1 << maxClass
	var p Bytes
	var held [keptBytes/size + 3][]byte
	allocations := testing.AllocsPerRun(2, func() {
		for i := range held {
			held[i] = p.Get(size)
		}
		for _, b := range held {
			p.Put(b)
		}
	})
	if allocations != 3 {
		t.Errorf("%v allocations for 3 buffers more than are kept", allocations)
	}
}
