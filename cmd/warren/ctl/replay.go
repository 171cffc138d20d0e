package ctl

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/bytedance/sonic"
	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

type replayCmd struct {
	letters
	Count          *uint64 `placeholder:"N" help:"Send at most N."`
	Exchange       *string `placeholder:"NAME" help:"Publish them to this exchange, in place of the queue that each died in."`
	RoutingKey     *string `placeholder:"KEY" help:"With --exchange, the key for all, in place of the one that each had."`
	Rate           *uint64 `placeholder:"N" help:"Send at most N a second."`
	DryRun         bool    `help:"Only say how many would go where."`
	AllowTransient bool    `help:"Also move persistent messages to queues that are not durable."`
	remote
}

func (*replayCmd) Help() string {
	return examples("warren replay orders.dead --dry-run", "warren replay orders.dead --reason rejected --origin orders --rate 1000",
		"warren replay orders.dead --exchange shop --routing-key order.retry --count 10")
}

type replayRequest struct {
	Reason         *string `json:"reason,omitempty"`
	Origin         *string `json:"origin,omitempty"`
	Count          *uint64 `json:"count,omitempty"`
	Exchange       *string `json:"exchange,omitempty"`
	RoutingKey     *string `json:"routing_key,omitempty"`
	Rate           *uint64 `json:"rate,omitempty"`
	DryRun         bool    `json:"dry_run"`
	AllowTransient bool    `json:"allow_transient"`
}

type replayProgress struct {
	Done     bool             `json:"done"`
	DryRun   bool             `json:"dry_run"`
	Total    int64            `json:"total"`
	Examined int64            `json:"examined"`
	Moved    int64            `json:"moved"`
	Left     map[string]int64 `json:"left"`
	Targets  map[string]int64 `json:"targets,omitempty"`
	Error    string           `json:"error,omitempty"`
}

// Run fails if any message that was chosen could not be moved, so that a script can tell.
func (cmd *replayCmd) Run(ctx context.Context, c *client, p printer, console *Console) error {
	var bar *progressbar.ProgressBar
	last, err := cmd.follow(ctx, c, func(now replayProgress) {
		done, total := now.Examined, now.Total
		if cmd.Count != nil && *cmd.Count < uint64(total) {
			done, total = now.Moved, int64(*cmd.Count)
		}
		if bar == nil {
			bar = progressbar.NewOptions64(max(1, total), progressbar.OptionSetWriter(console.prompts), progressbar.OptionSetWidth(30),
				progressbar.OptionShowCount(), progressbar.OptionClearOnFinish(), progressbar.OptionSetVisibility(console.watched()))
		}
		bar.Describe(fmt.Sprintf("%d moved", now.Moved))
		_ = bar.Set64(done) // a bar that cannot be drawn is no reason to stop
	})
	if bar != nil {
		_ = bar.Finish()
		if err != nil && !cmd.DryRun {
			err = fmt.Errorf("%w: the replay has stopped after moving at least %d, and the rest are in place", err, last.Moved)
		}
	}
	if err != nil {
		return err
	}
	if err := show(p, last, replayProgress.rows); err != nil {
		return err
	}
	switch stuck := last.Left["unroutable"] + last.Left["forbidden"] + last.Left["not_durable"] + last.Left["refused"]; {
	case last.Error != "":
		return fmt.Errorf("the replay ended early: %s", printable(last.Error))
	case stuck > 0 && !cmd.DryRun:
		return fmt.Errorf("%d could not be moved", stuck)
	}
	return nil
}

// watched reports whether prompts go to a terminal. In a log, a progress bar is noise.
func (c *Console) watched() bool {
	file, ok := c.prompts.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// follow starts the replay and watches it to its end. The timeout is for each line, since the whole may take hours.
func (cmd *replayCmd) follow(ctx context.Context, c *client, watch func(replayProgress)) (last replayProgress, _ error) {
	r := cmd.resource("replay")
	path, err := r.path()
	if err != nil {
		return last, err
	}
	body, err := sonic.ConfigStd.Marshal(replayRequest{cmd.Reason, cmd.Origin, cmd.Count, cmd.Exchange, cmd.RoutingKey, cmd.Rate, cmd.DryRun, cmd.AllowTransient})
	if err != nil {
		return last, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(c.http.Timeout, func() { cancel(os.ErrDeadlineExceeded) })
	defer silence.Stop()
	patient := *c.http
	patient.Timeout = 0
	response, err := c.open(ctx, &patient, http.MethodPost, path, r, body)
	if err != nil {
		return last, err
	}
	defer response.Body.Close()

	for lines := bufio.NewReader(response.Body); !last.Done; silence.Reset(c.http.Timeout) {
		line, err := lines.ReadBytes('\n')
		switch {
		case err != nil && errors.Is(context.Cause(ctx), os.ErrDeadlineExceeded):
			return last, c.unreachable(os.ErrDeadlineExceeded)
		case err != nil && ctx.Err() != nil:
			return last, errInterrupted
		case err != nil:
			return last, fmt.Errorf("lost the connection to %s", c.base)
		}
		now, err := decode[replayProgress](c, answer{body: line})
		if err != nil {
			return last, err
		}
		last = now
		watch(now)
	}
	return last, nil
}

func (p replayProgress) rows() [][]string {
	moved, left := "Moved", "Left in place:"
	if p.DryRun {
		moved, left = "Would move", "Would leave in place:"
	}
	rows := [][]string{{fmt.Sprintf("%s %d of %d messages.", moved, p.Moved, p.Total)}}
	for _, queue := range slices.Sorted(maps.Keys(p.Targets)) {
		rows = append(rows, []string{"", fmt.Sprint(p.Targets[queue]), "to " + printable(queue)})
	}
	if len(p.Left) > 0 {
		rows = append(rows, []string{left})
	}
	explained := map[string]string{
		"not_dead":    "not dead letters",
		"unmatched":   "another reason or origin",
		"expired":     "expired here",
		"unroutable":  "no queue to go to",
		"forbidden":   "a topic permission forbids the key",
		"not_durable": "persistent, but the target is not durable; see --allow-transient",
		"refused":     "refused by a full queue",
	}
	for _, why := range slices.Sorted(maps.Keys(p.Left)) {
		rows = append(rows, []string{"", fmt.Sprint(p.Left[why]), cmp.Or(explained[why], why)})
	}
	return rows
}
