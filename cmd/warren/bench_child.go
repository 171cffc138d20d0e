package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/warrenmq/warren/bench"
)

// benchChild is a Warren that runs as a child process on a temporary directory.
type benchChild struct {
	broker    bench.Broker
	cmd       *exec.Cmd
	terminate context.CancelFunc
	dir       string
	log       strings.Builder
}

// startBenchChild returns once the child is ready. timeout bounds that wait, and the one in stop.
func startBenchChild(ctx context.Context, cpus cpuSplit, timeout time.Duration) (*benchChild, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &benchChild{}
	if c.dir, err = os.MkdirTemp("", "warren-bench-"); err != nil {
		return nil, err
	}
	// The child outlives ctx and, in its own process group, Ctrl-C: a run needs it to clean up.
	var life context.Context
	life, c.terminate = context.WithCancel(context.WithoutCancel(ctx))
	c.cmd = exec.CommandContext(life, self, "serve", "--amqp", "127.0.0.1:0", "--http", "127.0.0.1:0", "--data", c.dir)
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.cmd.Cancel = func() error { return c.cmd.Process.Signal(syscall.SIGTERM) }
	c.cmd.WaitDelay = timeout
	c.cmd.Stderr = &c.log

	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := c.start(ctx, cpus); err != nil {
		if stopErr := c.stop(); stopErr != nil && ctx.Err() == nil {
			return nil, stopErr // it says why the child ended
		}
		return nil, fmt.Errorf("the child broker did not start: %w", err)
	}
	return c, nil
}

func (c *benchChild) start(ctx context.Context, cpus cpuSplit) error {
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cpus.startBroker(c.cmd); err != nil {
		return err
	}
	urls := make(chan string, 1)
	go func() {
		urls <- firstURL(stdout)
		_, _ = io.Copy(io.Discard, stdout) // until stop closes it
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case url := <-urls:
		if url == "" {
			return errors.New("it printed no URL")
		}
		c.broker, err = bench.ParseURL(url)
		return err
	}
}

func firstURL(r io.Reader) string {
	pattern := regexp.MustCompile(`amqp://[^\s"]+`)
	for lines := bufio.NewScanner(r); lines.Scan(); {
		if url := pattern.FindString(lines.Text()); url != "" {
			return url
		}
	}
	return ""
}

// stop ends the child and removes its directory. If it failed, its log goes to stderr.
func (c *benchChild) stop() error {
	c.terminate()
	if c.cmd.Process != nil {
		_ = c.cmd.Wait() // the state below says more
	}
	err := os.RemoveAll(c.dir)
	if state := c.cmd.ProcessState; state != nil && !state.Success() {
		fmt.Fprint(os.Stderr, c.log.String())
		return fmt.Errorf("the child broker ended with %v", state)
	}
	return err
}
