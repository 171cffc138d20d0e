//go:build ui

package ui

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/warrenmq/warren"
)

func TestPublishGetAndPurge(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.queue(odd, nil)
	w := b.open("queues")
	w.click(odd)
	w.click("Publish")
	w.fill("Body", "<script>alert(2)</script> 100% 兔")
	w.fill("Headers", "[]")
	w.click("Publish")
	w.sees("dialog", "Headers must be a JSON object")
	w.fill("Headers", `{"<b>": "</b>é", "id": 9007199254740993}`)
	w.looksRight("publish")
	w.click("Publish")
	w.dialogCloses()
	w.sees(".tiles", "Ready 1")

	w.click("Get")
	w.click("Get")
	w.dialogCloses()
	w.sees(card("Messages"), "<script>alert(2)</script> 100% 兔", "<b>: </b>é", "id: 9007199254740993", "Routing key "+odd)
	w.until("!document.querySelector('main :is(img, script, b)')")
	b.holds(odd, 1)

	w.click("Purge")
	w.sees("dialog", "Delete every ready message in "+odd)
	w.press(kb.Enter) // on the way out
	w.dialogCloses()
	w.focusIsOn("Purge")
	b.holds(odd, 1)
	w.click("Purge")
	w.click("Purge")
	w.sees(".tiles", "Ready 0")
	b.holds(odd, 0)
}

func TestPeekAndReplay(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.queue("dead", nil)
	b.queue(odd, deadLetters("", "dead"))
	for i := range 25 {
		b.publish(odd, fmt.Sprintf("<i>letter %d</i>", i+1))
		delivery, _, err := b.channel.Get(odd, false)
		b.must(err)
		b.must(delivery.Reject(false))
	}
	b.holds("dead", 25)
	b.publish("dead", "\xff\x00")

	w := b.open(queuePage("dead"))
	messages := card("Messages")
	w.click("Peek")
	w.sees(messages, "<i>letter 1</i>", "Rejected in "+odd, "20 of 26 ready")
	w.click("Next")
	w.sees(messages, "21 <i>letter 21</i>", "26 /wA=")
	w.until("found = document.querySelector('summary')")
	w.clickFound()
	w.sees("details[open] tbody", odd+" Rejected")
	w.looksRight("peek")

	w.click("Replay")
	w.fill("At most", "10")
	w.press(kb.Enter)
	w.sees("dialog", "Would move 10 of 26 messages")
	b.holds("dead", 26)
	w.fill("At most", "100")
	w.click("Replay")
	w.sees("dialog", "Moved 25 of 26 messages", "25 to "+odd, "1 left here: not dead letters")
	w.looksRight("replay")
	b.holds(odd, 25)
	w.click("Close")
	w.sees(messages, "1 of 1 ready")
}
