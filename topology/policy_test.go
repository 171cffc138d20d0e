package topology

import (
	"testing"

	"github.com/warrenmq/warren/frame"
)

func TestArgumentThatIsNoNumberDoesNotLiftALimit(t *testing.T) {
	v := newVhost(New(), DefaultVhost)
	_, err := v.PutPolicy(Policy{Name: "p", ApplyTo: ApplyToClassic, Operator: true, Definition: frame.Table{}.With("delivery-limit", frame.Int(3))})
	succeed(t, err)
	q, err := v.DeclareQueue(&Queue{Name: "q", Arguments: frame.Table{}.WithString(argDeliveryLimit, "none")}, firstShard)
	succeed(t, err)
	if got := q.Settings().DeliveryLimit; got != 3 {
		t.Errorf("the delivery limit is %d, want 3", got)
	}
}
