package netpoll

// allSent cannot see into the peer's socket on macOS.
func (*Conn) allSent(int) bool { return true }
