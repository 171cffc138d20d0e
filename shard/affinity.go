package shard

// Affinity finds the shard that gets most of some traffic, by Boyer and Moore's majority vote.
type Affinity struct{ favourite, lead, votes int }

// Vote counts one ring entry to or from a shard.
func (a *Affinity) Vote(shard int) {
	switch a.votes++; {
	case a.lead == 0:
		a.favourite, a.lead = shard, 1
	case shard == a.favourite:
		a.lead++
	default:
		a.lead--
	}
}

// Decide ends a poll that has enough votes, and returns the shard that had nearly all, if one did.
func (a *Affinity) Decide() (shard int, ok bool) {
	const quorum = 16
	if a.votes < quorum {
		return 0, false
	}
	shard, ok = a.favourite, 4*a.lead >= 3*a.votes
	*a = Affinity{}
	return shard, ok
}
