package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"text/tabwriter"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/bench/report"
)

type checkCmd struct {
	Data   string `default:"${data}" help:"Data directory of a broker that is not running (default: ${default})." placeholder:"DIR" type:"path"`
	Repair bool   `help:"Keep what is intact and set the damaged files aside, so that the broker starts again."`
}

// Help implements kong's hook.
func (*checkCmd) Help() string {
	return `Without --repair it changes nothing, and fails if there is damage. Run it as the user who owns the data.

Examples:

	warren check
	warren check --data /var/lib/warren --repair`
}

func (c *checkCmd) Run() error {
	found, err := warren.Check(c.Data, c.Repair)
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "vhost\tqueue\tintact messages\tlost")
	for _, q := range found.Queues {
		name := strconv.Quote(q.Name)
		if q.Delayed {
			name += " (delayed exchange)"
		}
		fmt.Fprintf(table, "%q\t%s\t%d\t%d\n", q.Vhost, name, q.Intact, q.Lost)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if found.Homeless > 0 {
		fmt.Printf("%d more messages belong to queues that have no definition.\n", found.Homeless)
	}
	for _, line := range found.Damage {
		fmt.Println("Damaged:", report.Printable(line))
	}
	switch {
	case len(found.Damage) == 0:
		fmt.Println("No damage.")
	case c.Repair:
		fmt.Println("Repaired. What was set aside is in files named damaged-*, which Warren ignores.")
	default:
		return errors.New("the data directory is damaged; restore a backup, or run `warren check --repair` to keep what is intact")
	}
	return nil
}
