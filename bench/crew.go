package bench

import "time"

// crew is the publishers of one group, which any input on the group's connections may unblock.
type crew struct {
	share      *share
	publishers []int // the links of those that have not finished
	awake      bool
	due        time.Duration // while it is awake, when its next turn is
}

// publishRound gives each awake crew that is due a turn, and returns when the next round is due.
func (l *loop) publishRound(now time.Duration) (time.Duration, error) {
	next, still := never, l.awake[:0]
	for _, c := range l.awake {
		if c.due <= now {
			if err := l.publishCrew(c); err != nil {
				return 0, err
			}
		}
		if c.awake = c.due != never; c.awake {
			next, still = min(next, c.due), append(still, c)
		}
	}
	l.awake = still
	return next, nil
}

func (l *loop) publishCrew(c *crew) error {
	next, unfinished := never, c.publishers[:0]
	for _, i := range c.publishers {
		p, now := l.links[i].client.(*publisher), l.now()
		if !p.finished(now) {
			next = min(next, p.publish(now))
		}
		if p.finished(now) {
			c.share.publishing--
		} else {
			unfinished = append(unfinished, i)
		}
		if err := l.poller.Update(i); err != nil {
			return err
		}
	}
	c.publishers, c.due = unfinished, next
	return nil
}

func (l *loop) wake(c *crew) {
	if c.due = 0; !c.awake {
		c.awake, l.awake = true, append(l.awake, c)
	}
}
