package loadtest

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/warrenmq/warren/bench"
	"github.com/warrenmq/warren/bench/report"
)

// child is a Warren that runs as a child process on a temporary directory.
type child struct {
	access
	cmd       *exec.Cmd
	terminate context.CancelFunc
	dir       string
	log       strings.Builder
}

type childOptions struct {
	cpus    report.CPUs
	shards  int           // 0 for the default
	secure  bool          // listen for TLS too
	timeout time.Duration // for starting, and for stopping
}

// startChild returns once the child is ready.
func startChild(ctx context.Context, o childOptions) (*child, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	c := &child{}
	if c.dir, err = os.MkdirTemp("", "warren-bench-"); err != nil {
		return nil, err
	}
	// The child outlives ctx and, in its own process group, Ctrl-C: a run needs it to clean up.
	var life context.Context
	life, c.terminate = context.WithCancel(context.WithoutCancel(ctx))
	c.cmd = exec.CommandContext(life, self, "serve")
	if o.shards > 0 {
		c.cmd.Args = append(c.cmd.Args, "--shards", strconv.Itoa(o.shards))
	}
	c.cmd.Env = append(os.Environ(), "RABBITMQ_DEFAULT_USER=", "RABBITMQ_DEFAULT_PASS=", "RABBITMQ_DEFAULT_VHOST=")
	c.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.cmd.Cancel = func() error { return c.cmd.Process.Signal(syscall.SIGTERM) }
	c.cmd.WaitDelay = o.timeout
	c.cmd.Stderr = &c.log

	ctx, cancel := context.WithTimeout(ctx, o.timeout)
	defer cancel()
	if err := c.start(ctx, o); err != nil {
		if stopErr := c.stop(); stopErr != nil && ctx.Err() == nil {
			return nil, stopErr // it says why the child ended
		}
		return nil, fmt.Errorf("the child broker did not start: %w", err)
	}
	return c, nil
}

func (c *child) start(ctx context.Context, o childOptions) error {
	flags, err := c.listen(o.secure)
	if err != nil {
		return err
	}
	c.cmd.Args = append(c.cmd.Args, flags...)
	stdout, err := c.cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := startBroker(c.cmd, o.cpus); err != nil {
		return err
	}
	c.pid = c.cmd.Process.Pid
	announced := make(chan map[string]string, 1)
	go func() {
		announced <- readURLs(stdout)
		_, _ = io.Copy(io.Discard, stdout) // until stop closes it
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case urls := <-announced:
		if urls == nil {
			return errors.New("it printed no URL")
		}
		return c.reachAt(urls)
	}
}

// listen returns the flags for the child's ports and directory.
func (c *child) listen(secure bool) (flags []string, err error) {
	const freePort = "127.0.0.1:0"
	flags = []string{"--amqp", freePort, "--http", freePort, "--data", filepath.Join(c.dir, "data")}
	if secure {
		certificate := filepath.Join(c.dir, "tls.pem")
		flags = append(flags, "--amqps", freePort, "--tls-cert", certificate)
		c.tls, err = writeThrowAwayCertificate(certificate)
	}
	return flags, err
}

// readURLs returns a broker's addresses by scheme, once it has announced both AMQP and HTTP.
func readURLs(r io.Reader) map[string]string {
	pattern, urls := regexp.MustCompile(`amqps?://\S+|http://[^\s/]+`), map[string]string{}
	for lines := bufio.NewScanner(r); lines.Scan(); {
		for _, url := range pattern.FindAllString(lines.Text(), -1) {
			scheme, _, _ := strings.Cut(url, ":")
			urls[scheme] = url
		}
		if urls["amqp"] != "" && urls["http"] != "" {
			return urls
		}
	}
	return nil
}

func (c *child) reachAt(urls map[string]string) error {
	broker, err := bench.ParseURL(urls["amqp"])
	c.broker, c.http = &broker, urls["http"]
	if err == nil && c.tls != nil {
		c.secure = new(bench.Broker)
		*c.secure, err = bench.ParseURL(urls["amqps"])
	}
	return err
}

// stop ends the child and removes its directory. If it failed, its log goes to stderr.
func (c *child) stop() error {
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
