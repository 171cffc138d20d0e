package differential

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"
)

// replayPatience is short, since shrinking sits through many disagreements.
const replayPatience = 20 * time.Millisecond

// shrink drops steps for as long as the last one still differs in the same way: first all that
// share a word, such as a method, a queue or a channel, then ever shorter runs.
func shrink(urls both[string], steps []step, limit time.Duration) []step {
	deadline := time.Now().Add(limit)
	last := steps[len(steps)-1]
	try := func(lead []step) {
		if len(lead) == len(steps)-1 || time.Now().After(deadline) {
			return
		}
		replayed, err := play(urls, replayPatience, replay(append(lead, last)))
		if err == nil && len(replayed) == len(lead)+1 && sameDifference(replayed[len(lead)], last) {
			steps = replayed
		}
	}

	for _, word := range sharedWords(steps) {
		try(slices.DeleteFunc(slices.Clone(steps[:len(steps)-1]), func(s step) bool { return slices.Contains(s.words(), word) }))
	}
	for size := len(steps) / 2; size > 0; size /= 2 {
		for end := len(steps) - 1; end > 0; end -= size {
			try(slices.Concat(steps[:max(0, end-size)], steps[end:len(steps)-1]))
		}
	}
	return steps
}

// words are those of the operation and of its first answer, so that refusals share one too.
func (s step) words() []string {
	words := strings.Fields(s.operation.String())
	if events := s.outcomes[peer].events; len(events) > 0 {
		words = append(words, strings.Fields(describeMethod(events[0].method))[0])
	}
	return words
}

// sharedWords returns the most frequent words, most frequent first.
func sharedWords(steps []step) []string {
	const most = 40
	counts := map[string]int{}
	for _, s := range steps {
		for _, word := range s.words() {
			counts[word]++
		}
	}
	words := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Or(counts[b]-counts[a], cmp.Compare(a, b)) })
	return words[:min(most, len(words))]
}

// sameDifference goes by the number of lines that each broker has alone, since the lines
// themselves hold tags and counts that change as a sequence shrinks.
func sameDifference(a, b step) bool {
	return a.differs() && len(a.only(subject)) == len(b.only(subject)) && len(a.only(peer)) == len(b.only(peer))
}

// replay repeats steps, but stops short of one that could harm RabbitMQ.
func replay(steps []step) script {
	return func(m *model) iter.Seq[command] {
		return func(yield func(command) bool) {
			for _, s := range steps {
				if q, ok := declaredBy(s.operation); ok && m.hasOrphans(q.name) || !yield(s.operation) {
					return
				}
			}
		}
	}
}
