package topology

import (
	"testing"

	"github.com/warrenmq/warren/frame"
)

// Another connection may delete what exists between the check and the declare.
func TestOnlyTheSameTargetIsSparedItsCheckOnRedeclare(t *testing.T) {
	top := New()
	_, err := top.Seed(Defaults{User: "u", Vhost: "v", Configure: ".*"})
	succeed(t, err)
	a, err := top.Access(top.User("u"), "v")
	succeed(t, err)
	to := func(name string) frame.Table {
		return frame.Table{}.WithString(argDeadLetterExchange, name).WithString(argAlternateExchange, name)
	}
	_, err = a.Vhost.DeclareQueue(&Queue{Name: "q", Arguments: to("same")}, firstShard)
	succeed(t, err)
	succeed(t, a.Vhost.DeclareExchange(Exchange{Name: "x", Type: Direct, Arguments: to("same")}))

	succeed(t, a.CheckDeclareQueue("q", to("same")))
	succeed(t, a.CheckDeclareExchange(&Exchange{Name: "x", Arguments: to("same")}))
	if a.CheckDeclareQueue("q", to("other")) == nil || a.CheckDeclareExchange(&Exchange{Name: "x", Arguments: to("other")}) == nil {
		t.Error("another target passed without write permission")
	}
}
