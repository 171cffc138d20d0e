package loadtest

import (
	"cmp"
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
	JSON     bool            `help:"Print the results as JSON."`
	Report   flagtype.Path   `placeholder:"FILE.html" help:"Write a page with the tables, rates over time and latency curves."`
	Markdown flagtype.Path   `placeholder:"FILE.md" help:"Write the table in Markdown."`
	Chart    flagtype.Path   `placeholder:"FILE.svg" help:"Write a chart of the standard presets."`
	Save     flagtype.Path   `placeholder:"FILE.json" help:"Write the results as JSON, for --from."`
	From     []flagtype.Path `sep:"none" placeholder:"FILE.json" help:"Run nothing, and take saved results. Several files make one report, in which a later run of a workload replaces an earlier one."`
}

// check fails now if any of the files could not be written at the end, or would overwrite another.
func (o *outputFlags) check(profile flagtype.Path) error {
	seen := map[flagtype.Path]bool{}
	for _, path := range o.From {
		seen[path] = true
	}
	for _, path := range []flagtype.Path{o.Report, o.Markdown, o.Chart, o.Save, profile} {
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

// redraw writes saved results again, and fails as their runs did.
func (o *outputFlags) redraw() error {
	var all *report.Report
	for _, path := range o.From {
		encoded, err := os.ReadFile(string(path))
		if err != nil {
			return fmt.Errorf("--from: %w", err)
		}
		results, err := report.Parse(encoded)
		if err == nil && all != nil {
			err = all.Merge(results)
		}
		if err != nil {
			return fmt.Errorf("--from %s: %w", path, err)
		}
		all = cmp.Or(all, results)
	}
	return cmp.Or(o.write(all), all.Err())
}

// write leaves the files alone if nothing was measured, as they may hold an earlier run.
// They come first, since printing to a closed pipe ends the process.
func (o *outputFlags) write(results *report.Report) (err error) {
	for path, render := range map[flagtype.Path]func() ([]byte, error){
		o.Report: results.HTML, o.Markdown: results.Markdown, o.Chart: results.Chart, o.Save: results.JSON,
	} {
		if path != "" && len(results.Rows) > 0 {
			content, failure := render()
			if failure == nil {
				failure = os.WriteFile(string(path), content, 0o666)
			}
			err = errors.Join(err, failure)
		}
	}
	printed, failure := []byte(results.Text()), error(nil)
	if o.JSON {
		printed, failure = results.JSON()
	}
	if failure == nil {
		_, failure = os.Stdout.Write(printed)
	}
	return errors.Join(err, failure)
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

// commandLine quotes arguments for a shell, and leaves out the login of any URL, even one without
// its scheme, and any query.
func commandLine(arguments []string) string {
	login, query := regexp.MustCompile(`(?s)^(--[\w-]+=)?([^:@]*://)?.*@`), regexp.MustCompile(`(?s)(://[^?#]*)[?#].*`)
	plain := regexp.MustCompile(`^[\w%+,./:=-]+$`)
	words := []string{"warren"}
	for _, word := range arguments {
		if word = query.ReplaceAllString(login.ReplaceAllString(word, "$1$2"), "$1"); !plain.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
