package ctl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"
)

// Console is the streams through which commands talk to the operator.
type Console struct {
	in           *bufio.Reader
	terminal     *os.File // the input, if it is a terminal
	out, prompts io.Writer
}

// NewConsole returns a console that prints results to out, and asks for passwords on prompts.
func NewConsole(in io.Reader, out, prompts io.Writer) *Console {
	c := &Console{in: bufio.NewReader(in), out: out, prompts: prompts}
	if file, ok := in.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		c.terminal = file
	}
	return c
}

// newPassword asks twice at a terminal, where a slip cannot be seen.
func (c *Console) newPassword(ctx context.Context, user string) (string, error) {
	password, err := c.password(ctx, "New password for "+printable(user))
	if err != nil || c.terminal == nil {
		return password, err
	}
	again, err := c.password(ctx, "Once more")
	if err == nil && again != password {
		err = errors.New("the two passwords differ")
	}
	return password, err
}

// password prompts at a terminal, and otherwise takes the next line of the input.
func (c *Console) password(ctx context.Context, prompt string) (string, error) {
	read := func() ([]byte, error) { return c.in.ReadBytes('\n') }
	if c.terminal != nil {
		fd := int(c.terminal.Fd())
		state, err := term.GetState(fd)
		if err != nil {
			return "", err
		}
		defer term.Restore(fd, state) //nolint:errcheck // an interrupted read leaves echo off, and nothing else can mend that
		fmt.Fprint(c.prompts, prompt+": ")
		defer fmt.Fprintln(c.prompts)
		read = func() ([]byte, error) { return term.ReadPassword(fd) }
	}
	line, err := interruptible(ctx, read)
	if err != nil && !errors.Is(err, io.EOF) {
		return "", err
	}
	password := strings.TrimRight(string(line), "\r\n")
	switch {
	case password == "":
		return "", errors.New("no password was given: type it at the prompt, or send it as a line on standard input")
	case !utf8.ValidString(password):
		return "", errors.New("the password is not valid UTF-8") // JSON would change it
	}
	return password, nil
}

// rest returns what remains of the input.
func (c *Console) rest(ctx context.Context) ([]byte, error) {
	return interruptible(ctx, func() ([]byte, error) { return io.ReadAll(c.in) })
}

var errInterrupted = errors.New("interrupted")

// interruptible abandons a read, which nothing can cancel, when the process is about to end.
func interruptible(ctx context.Context, read func() ([]byte, error)) ([]byte, error) {
	var (
		data []byte
		err  error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		data, err = read()
	}()
	select {
	case <-done:
		return data, err
	case <-ctx.Done():
		return nil, errInterrupted
	}
}
