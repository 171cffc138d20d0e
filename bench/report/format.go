package report

import (
	"fmt"
	"strconv"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
)

// noFigure fills a cell that has nothing to show.
const noFigure = "-"

// Tabulate lines cells up in columns.
func Tabulate(lines [][]string) string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, cells := range lines {
		_, _ = fmt.Fprintln(w, strings.Join(mapped(cells, Printable), "\t"))
	}
	_ = w.Flush() // a Builder cannot fail
	return text.String()
}

// Printable replaces what could break a table or drive a terminal.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if strconv.IsPrint(r) {
			return r
		}
		return '?'
	}, text)
}

// Scaled writes n to three digits with an SI prefix, such as 12.3 M or 456 µs.
func Scaled(n float64, unit string) string {
	n, _ = strconv.ParseFloat(strconv.FormatFloat(n, 'e', 2, 64), 64) // or 999,900 would be 1000 k
	value, prefix := humanize.ComputeSI(n)
	return strings.TrimSpace(threeDigits(value) + " " + prefix + unit)
}

func threeDigits(n float64) string {
	decimals := 0
	for limit := 99.95; n < limit && decimals < 2; limit /= 10 {
		decimals++
	}
	return strconv.FormatFloat(n, 'f', decimals, 64)
}

func share(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) }

func mapped[From, To any](items []From, change func(From) To) []To {
	changed := make([]To, len(items))
	for i, item := range items {
		changed[i] = change(item)
	}
	return changed
}
