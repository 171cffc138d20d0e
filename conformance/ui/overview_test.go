//go:build ui

package ui

import (
	"bytes"
	"compress/gzip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/warrenmq/warren"
)

// keepPublishing publishes to a queue as fast as it is confirmed, until the test ends or stop is called.
func (b *broker) keepPublishing(queue string) (stop func()) {
	channel := b.connect("publisher")
	b.must(channel.Confirm(false))
	go func() {
		for {
			confirmation, err := channel.PublishWithDeferredConfirm("", queue, false, false, amqp.Publishing{})
			if err != nil || !confirmation.Wait() {
				return
			}
		}
	}()
	return func() { channel.Close() }
}

func TestOverviewFollowsTheBroker(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{Shards: 2})
	b.queue("short", amqp.Table{"x-max-length": 2, "x-dead-letter-exchange": "nowhere"})
	b.publish("short", "1", "2", "3", "4", "5")
	w := b.open("")
	w.sees(".tiles", "Messages 2 5 published", "Queues 1")
	w.sees(card("Queued messages"), "Ready 2")
	w.sees(card("Dead letters"), "Expired 0", "Queue full 3", "Lost 3")
	w.sees(card("Shard load"), "Shard 0", "Shard 1", "1 queue")
	w.sees(card("Node"), "Free disk")

	w.sees(card("Message rates"), "Published 0/s")
	stop := b.keepPublishing("short")
	w.doesNotSee(card("Message rates"), "Published 0/s")
	stop()
	w.sees(card("Message rates"), "Published 0/s")
	w.looksRight("overview")
}

func TestAnAlarmIsShown(t *testing.T) {
	t.Parallel()
	w := start(t, warren.Options{MinFreeDisk: 1 << 60}).visit("")
	w.mayFail = true
	w.logIn("guest", "guest")
	w.sees("main", "Disk space is low")
}

func TestProfiling(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	b.queue("busy", amqp.Table{"x-max-length": 1})
	w := b.open("")
	stop := b.keepPublishing("busy")
	w.click("Profile")
	w.sees(card("CPU profile"), "of CPU time", "With callees")
	w.sees(".shares", "%") // on a loaded machine, no one share is sure of a sample
	stop()
	w.looksRight("profile")

	w.until("document.querySelector('.flame button').focus(), true")
	w.press(kb.ArrowDown + kb.Enter)
	w.until("document.activeElement.offsetWidth === document.querySelector('.flame button').offsetWidth && !document.activeElement.title.startsWith('all:')")

	directory := t.TempDir()
	_, err := chromedp.CallBrowser(w.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: directory,
	})
	b.must(err)
	w.click("Record and download")
	if !eventually(func() bool {
		file, err := os.ReadFile(filepath.Join(directory, "cpu.pprof"))
		if err == nil {
			_, err = gzip.NewReader(bytes.NewReader(file))
		}
		return err == nil
	}) {
		t.Error("no profile was downloaded")
	}
}

func TestALostBrokerIsShownAndFoundAgain(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	w := b.open("queues")
	w.mayFail = true
	w.sees("main", "There are no queues")
	b.must(b.Close())
	w.sees("body", "Offline", "The broker does not answer")
	w.looksRight("offline")

	start(t, warren.Options{HTTP: strings.TrimPrefix(b.origin, "http://")}).queue("back", nil)
	w.sees("body", "Live", "back")
	w.doesNotSee("main", "does not answer")
}

func TestAHiddenTabAsksNothing(t *testing.T) {
	t.Parallel()
	b := start(t, warren.Options{})
	hidden, visible := b.open(""), b.open("")
	hidden.sees(".tiles", "Queues 0")
	// A headless window is never hidden.
	const setHidden = "Object.defineProperty(document, 'hidden', {value: %s === 'yes', configurable: true}), document.dispatchEvent(new Event('visibilitychange'))"
	hidden.until(setHidden, "yes")

	// The visible window is the clock: it polls while the other does not.
	polls := func(n int) {
		from := visible.requested("/api/overview")
		if !eventually(func() bool { return visible.requested("/api/overview") >= from+n }) {
			t.Fatal("the visible window does not poll")
		}
	}
	polls(1)
	before := hidden.requested("/api/")
	b.queue("new", nil)
	polls(2)
	if n := hidden.requested("/api/") - before; n > 0 {
		t.Errorf("%d requests while hidden", n)
	}
	hidden.until(setHidden, "no")
	hidden.sees(".tiles", "Queues 1")
}
