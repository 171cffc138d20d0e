package ctl

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode/utf8"

	"github.com/bytedance/sonic"
)

// none fills a cell that has no value, so that every row splits into as many fields.
const none = "-"

// printer shows a result as a table or as JSON.
type printer struct {
	out    io.Writer
	asJSON bool
}

// show prints value as JSON, or else its rows as a table.
func show[T any](p printer, value T, rows func(T) [][]string) error {
	if p.asJSON {
		var text strings.Builder
		encoder := sonic.ConfigStd.NewEncoder(&text)
		encoder.SetEscapeHTML(false)
		encoder.SetIndent("", "  ")
		if err := encoder.Encode(value); err != nil {
			return err
		}
		_, err := io.WriteString(p.out, escapeControls(text.String()))
		return err
	}
	buffer := bufio.NewWriter(p.out) // a tabwriter writes each cell on its own
	table := tabwriter.NewWriter(buffer, 0, 0, 2, ' ', 0)
	for _, cells := range rows(value) {
		for i, cell := range cells {
			cells[i] = printable(cell)
		}
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return errors.Join(table.Flush(), buffer.Flush())
}

// outcome is the result of a command that changes something.
type outcome struct {
	Done string `json:"done"`
	// LeftOut is what the broker accepted but does not act on.
	LeftOut []string `json:"left_out"`
}

func (p printer) done(what string, leftOut ...string) error {
	return show(p, outcome{what, append([]string{}, leftOut...)}, outcome.rows)
}

func (o outcome) rows() [][]string {
	if len(o.LeftOut) == 0 {
		return [][]string{{o.Done + "."}}
	}
	rows := [][]string{{o.Done + ", but left out:"}}
	for _, item := range o.LeftOut {
		rows = append(rows, []string{"  " + printable(item)})
	}
	return rows
}

// escapeControls escapes the control characters that JSON allows in a string, but a terminal acts on.
func escapeControls(json string) string {
	var pairs []string
	for r := '\x7f'; r <= '\u009f'; r++ {
		pairs = append(pairs, string(r), fmt.Sprintf(`\u%04x`, r))
	}
	return strings.NewReplacer(pairs...).Replace(json)
}

// printable quotes text that could break a table or drive the terminal. Any client chooses names.
func printable(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsPrint(r) }) {
		return text
	}
	return strconv.Quote(text)
}
