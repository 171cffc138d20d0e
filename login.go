package warren

// DefaultLoginWorks reports whether the login in URL is one that the broker accepts. The default user
// is made only in a new data directory, and may since have been deleted or given another password.
func (b *Broker) DefaultLoginWorks() bool {
	password, _ := b.login.Password()
	return b.cores.sessions.Topology.Authenticate(b.login.Username(), password, true) != nil
}
