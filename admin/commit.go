package admin

// commit answers a change to the topology, once it has settled.
func (r *request) commit(created bool) error {
	if err := r.settle(); err != nil {
		return err
	}
	return r.done(created)
}

// settle returns once the changes so far hold for open connections and are on disk.
func (c *Config) settle() error {
	c.Cores.Enforce()
	return c.Cores.Sync()
}

// commitDelete is commit for the removal of what the path names.
func (r *request) commitDelete(found bool) error {
	if !found {
		return notFound()
	}
	return r.commit(false)
}
