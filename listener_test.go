package warren

import (
	"net"
	"testing"
)

func TestTheIPv4WildcardDoesNotOpenIPv6(t *testing.T) {
	listener, err := listen("0.0.0.0:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	if addr := listener.Addr().(*net.TCPAddr); addr.IP.To4() == nil {
		t.Errorf("it is bound to %v", addr)
	}
}
