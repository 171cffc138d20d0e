package warren

import (
	"time"

	"github.com/warrenmq/warren/netpoll/core"
)

// SetLimits lets a test reach them quickly.
func (c *ManualClock) SetLimits(steps int, patience time.Duration) {
	c.limits = core.Limits{Steps: steps, Patience: patience}
}
