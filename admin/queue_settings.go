package admin

import (
	"time"

	"github.com/warrenmq/warren/topology"
)

// settingsView is what a queue's arguments and policies come to, under a policy's keys. Defaults are left out.
type settingsView struct {
	MessageTTL      *int64            `json:"message-ttl,omitempty"`
	Expires         *int64            `json:"expires,omitempty"`
	MaxLength       *int64            `json:"max-length,omitempty"`
	MaxBytes        *int64            `json:"max-length-bytes,omitempty"`
	Overflow        topology.Overflow `json:"overflow,omitempty"`
	DeliveryLimit   *int64            `json:"delivery-limit,omitempty"`
	Exchange        *string           `json:"dead-letter-exchange,omitempty"`
	Key             *string           `json:"dead-letter-routing-key,omitempty"`
	Strategy        string            `json:"dead-letter-strategy,omitempty"`
	MaxPriority     uint8             `json:"max-priority,omitempty"`
	SingleActive    bool              `json:"single-active-consumer,omitempty"`
	ConsumerTimeout int64             `json:"consumer-timeout,omitempty"`
	Mode            string            `json:"queue-mode,omitempty"`
}

func viewSettings(s *topology.Settings) settingsView {
	view := settingsView{
		MessageTTL: limitIn(s.MessageTTL, time.Millisecond), Expires: limitIn(s.Expires, time.Millisecond),
		MaxLength: limitIn(s.MaxLength, 1), MaxBytes: limitIn(s.MaxBytes, 1), DeliveryLimit: limitIn(s.DeliveryLimit, 1),
		MaxPriority: s.MaxPriority, SingleActive: s.SingleActive, ConsumerTimeout: s.ConsumerTimeout.Milliseconds(),
	}
	if s.Overflow != topology.DropHead {
		view.Overflow = s.Overflow
	}
	if target := s.DeadLetter; target != nil {
		if view.Exchange = &target.Exchange; target.HasKey {
			view.Key = &target.Key
		}
	}
	if s.AtLeastOnce {
		view.Strategy = "at-least-once"
	}
	if s.Lazy {
		view.Mode = "lazy"
	}
	return view
}

// limitIn returns a limit in that unit, or nil if there is none.
func limitIn[T ~int64](limit, unit T) *int64 {
	if limit == topology.Unlimited {
		return nil
	}
	return new(int64(limit / unit))
}
