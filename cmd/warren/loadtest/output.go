package loadtest

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/warrenmq/warren"
	"github.com/warrenmq/warren/bench/report"
	"github.com/warrenmq/warren/cmd/warren/flagtype"
)

// outputFlags is the flags that say in what forms to give the results.
type outputFlags struct {
	JSON     bool          `help:"Print the results as JSON."`
	Report   flagtype.Path `placeholder:"FILE.html" help:"Write a page with the tables, rates over time and latency curves."`
	Markdown flagtype.Path `placeholder:"FILE.md" help:"Write the table in Markdown."`
	Chart    flagtype.Path `placeholder:"FILE.svg" help:"Write a chart of the standard presets."`
	From     flagtype.Path `placeholder:"FILE.json" help:"Run nothing, and take the results that --json printed earlier."`
}

// check fails now if any of the files could not be written at the end, or would overwrite another.
func (o *outputFlags) check(profile flagtype.Path) error {
	seen := map[flagtype.Path]bool{o.From: true}
	for _, path := range []flagtype.Path{o.Report, o.Markdown, o.Chart, profile} {
		if path == "" {
			continue
		}
		if seen[path] {
			return fmt.Errorf("%s is named twice", path)
		}
		seen[path] = true
		if err := flagtype.CheckWritable(string(path)); err != nil {
			return err
		}
	}
	return nil
}

func (o *outputFlags) redraw() error {
	encoded, err := os.ReadFile(string(o.From))
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	results, err := report.Parse(encoded)
	if err != nil {
		return fmt.Errorf("--from: %w", err)
	}
	return o.write(results)
}

// write leaves the files alone if nothing was measured, as they may hold an earlier run.
func (o *outputFlags) write(results *report.Report) (err error) {
	printed := []byte(results.Text())
	if o.JSON {
		if printed, err = results.JSON(); err != nil {
			return err
		}
	}
	_, err = os.Stdout.Write(printed)
	for path, render := range map[flagtype.Path]func() ([]byte, error){o.Report: results.HTML, o.Markdown: results.Markdown, o.Chart: results.Chart} {
		if path != "" && len(results.Rows) > 0 {
			content, failure := render()
			if failure == nil {
				failure = os.WriteFile(string(path), content, 0o666)
			}
			err = errors.Join(err, failure)
		}
	}
	return err
}

// remarks returns where to print what is not a result.
func (o *outputFlags) remarks() io.Writer {
	if o.JSON {
		return os.Stderr
	}
	return os.Stdout
}

func newReport(arguments []string) *report.Report {
	return &report.Report{
		Date:      time.Now().Truncate(time.Second),
		Command:   commandLine(arguments),
		Generator: fmt.Sprintf("warren bench %s, built with %s", warren.Version, runtime.Version()),
		Machine:   fmt.Sprintf("%d CPUs%s, %s/%s", runtime.NumCPU(), cpuModel(), runtime.GOOS, runtime.GOARCH),
		Rows:      []*report.Row{},
	}
}

// commandLine quotes arguments for a shell, and leaves out the login of any URL.
func commandLine(arguments []string) string {
	login, plain := regexp.MustCompile(`(?s)://.*@`), regexp.MustCompile(`^[\w%+,./:=-]+$`)
	words := []string{"warren"}
	for _, word := range arguments {
		if word = login.ReplaceAllString(word, "://"); !plain.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
