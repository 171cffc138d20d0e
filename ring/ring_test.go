package ring

import (
	"runtime"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSPSCAgainstCounters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(0, 8).Draw(t, "size")
		r := NewSPSC[int](size)
		room := len(r.slots)
		if room < max(size, 1) {
			t.Fatalf("%d slots", room)
		}
		var pushed, shown, taken int
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				for range rapid.IntRange(1, 12).Draw(t, "count") {
					pushed++
					r.Push(pushed)
				}
			},
			"flush": func(t *rapid.T) {
				shown = min(pushed, taken+room)
				if all := r.Flush(); all != (shown == pushed) {
					t.Fatalf("Flush = %t with %d of %d shown", all, shown, pushed)
				}
			},
			"take": func(t *rapid.T) {
				want := []int{-1}
				for ; taken < shown; taken++ {
					want = append(want, taken+1)
				}
				if got := r.Take([]int{-1}); !slices.Equal(got, want) {
					t.Fatalf("took %v, want %v", got, want)
				}
				if taken == pushed && slices.Max(r.slots) != 0 {
					t.Fatalf("an empty ring still refers to %v", r.slots)
				}
			},
			"": func(t *rapid.T) {
				if r.Len() != shown-taken {
					t.Fatalf("Len = %d, want %d", r.Len(), shown-taken)
				}
			},
		})
	})
}

func TestSPSCBetweenGoroutines(t *testing.T) {
	const count = 50_000
	for _, size := range []int{1, 2, 256} {
		r := NewSPSC[[2]int](size) // two words, so that a torn slot shows
		go func() {
			for i := range count {
				if r.Push([2]int{i, -i}); i%7 == 0 {
					r.Flush()
				}
			}
			for !r.Flush() {
				runtime.Gosched()
			}
		}()
		var got [][2]int
		for len(got) < count {
			got = r.Take(got)
			runtime.Gosched()
		}
		for i, v := range got {
			if v != [2]int{i, -i} {
				t.Fatalf("size %d: value %d is %v", size, i, v)
			}
		}
	}
}

func TestFIFOAgainstSlice(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var f FIFO[int]
		var model []int
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				for _, v := range rapid.SliceOfN(rapid.Int(), 1, 4).Draw(t, "values") {
					f.Push(v)
					model = append(model, v)
				}
			},
			"pop": func(t *rapid.T) {
				if len(model) == 0 {
					t.Skip()
				}
				if got := f.Pop(); got != model[0] {
					t.Fatalf("popped %d from %v", got, model)
				}
				model = model[1:]
			},
			"keep": func(t *rapid.T) {
				n := rapid.IntRange(1, 9).Draw(t, "divisor")
				f.Keep(func(v *int) bool { return *v%n != 0 })
				model = slices.DeleteFunc(model, func(v int) bool { return v%n == 0 })
			},
			"": func(t *rapid.T) {
				var got []int
				for i := range f.Len() {
					got = append(got, *f.At(i))
				}
				if !slices.Equal(got, model) {
					t.Fatalf("holds %v, want %v", got, model)
				}
				if last := f.Last(); (last == nil) != (len(model) == 0) || last != nil && *last != model[len(model)-1] {
					t.Fatalf("Last is not the end of %v", model)
				}
			},
		})
	})
}

func TestFIFOKeepsOnlySmallBuffers(t *testing.T) {
	for burst, want := range map[int]int{keptSlots: keptSlots, keptSlots + 1: 0} {
		var f FIFO[int]
		for i := range burst {
			f.Push(i)
		}
		for range burst {
			f.Pop()
		}
		if len(f.slots) != want {
			t.Errorf("after a burst of %d it keeps %d slots, want %d", burst, len(f.slots), want)
		}
	}
}
