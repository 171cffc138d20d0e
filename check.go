package warren

import (
	"errors"

	"github.com/warrenmq/warren/shard"
	"github.com/warrenmq/warren/shard/store"
	"github.com/warrenmq/warren/topology"
)

// Report is what Check found in a data directory.
type Report struct {
	// Queues are the durable queues, by vhost and name.
	Queues []QueueReport
	// Homeless counts the messages in a damaged directory whose queues have no definition,
	// because it was deleted or has been lost. A repair sets them aside.
	Homeless int64
	// Damage has a line for each fault, which names its file. If a log is among
	// them, it may have had messages or acknowledgements that no count shows.
	Damage []string
}

// QueueReport counts one queue's persistent messages.
type QueueReport struct {
	Vhost, Name  string
	Intact, Lost int64
	// Delayed says that the name is a delayed exchange's, and the messages those that it holds.
	Delayed bool
}

// Check reads all of a data directory that no broker is using, and changes nothing unless asked to
// repair. A repair keeps what is intact, so that a broker starts again, and sets
// the damaged files aside under names that start with "damaged-".
func Check(dataDir string, repair bool) (_ *Report, err error) {
	dir, err := store.LockDir(dataDir)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, dir.Close()) }()
	var queues []*topology.Queue
	found, err := store.Check(dir, repair, func(definitions [][]byte) (_ map[uint64]int, err error) {
		queues, _, err = topology.New().Restore(definitions, func(*topology.Queue) int { return 0 })
		return shard.Placement(queues), err
	})
	if err != nil {
		return nil, err
	}
	var report Report
	for _, q := range queues {
		report.Queues = append(report.Queues, QueueReport{q.Vhost.Name, q.Name, found.Intact[q.ID], found.Lost[q.ID], q.DelayLine})
	}
	if len(found.Damage) > 0 { // otherwise they are only left over from deleted queues
		report.Homeless = found.Homeless
	}
	for _, d := range found.Damage {
		report.Damage = append(report.Damage, d.Path+": "+d.Problem)
	}
	return &report, nil
}
