package report

import (
	"slices"
	"strings"

	"github.com/warrenmq/warren/bench"
)

// The chart's layout, in pixels.
const (
	chartWidth  = 880
	chartMargin = 24
	chartTop    = 84
	barLeft     = 300
	barLongest  = 340
	barPitch    = 17
	glyphWidth  = 7.5 // generous, as the reader's font is not known
	aboutGlyphs = 46
)

// colours is how many the templates define. Further brokers use them again.
const colours = 6

// chart has a band for each workload, and in it a bar for each broker. Each band has its own scale.
type chart struct {
	Width, Height int
	Left, Right   int
	BarLeft       int
	Title, Footer string
	Legend        []key
	Bands         []band
}

// key names a broker's colour.
type key struct {
	Name   string
	Colour int
	X      int
}

type band struct {
	Name  string
	About []string // in lines
	Y     int
	Bars  []bar
}

type bar struct {
	Colour, Y, Width int
	Figure, Ratio    string
}

// Chart returns an SVG image of the standard presets, or of every workload if none of those ran.
func (r *Report) Chart() ([]byte, error) {
	standard := bench.Presets()
	contests := slices.DeleteFunc(r.contests(), func(c contest) bool {
		return !slices.ContainsFunc(standard, func(w bench.Workload) bool { return w.Name == c.Workload.Name })
	})
	if len(contests) == 0 {
		contests = r.contests()
	}
	return render("chart.svg", r.chart(contests))
}

func (r *Report) chart(contests []contest) chart {
	c := chart{
		Width: chartWidth, Left: chartMargin, Right: chartWidth - chartMargin, BarLeft: barLeft, Legend: r.legend(), Title: r.title(),
		Footer: Printable(r.Machine) + ", " + r.Date.Format("2 January 2006") + ".",
	}
	if len(r.Brokers) > 1 {
		c.Footer = "Each workload has its own scale. " + c.Footer
	}
	y := chartTop
	for _, contest := range contests {
		b := band{Name: Printable(contest.Name), About: wrap(Printable(contest.Workload.About), aboutGlyphs), Y: y}
		b.Bars = contest.bars(r.longest(contest, contests))
		c.Bands = append(c.Bands, b)
		y += max(len(b.Bars)*barPitch, 17+14*len(b.About)) + 14
	}
	c.Height = y + 36
	return c
}

// longest returns the value of a bar of full length. A lone broker's rates share a scale, since
// there is nothing else to compare them with.
func (r *Report) longest(c contest, all []contest) (longest float64) {
	f, rows := c.headline(), c.rows
	if len(r.Brokers) == 1 {
		rows = nil
		for _, other := range all {
			if other.headline().duration == f.duration {
				rows = append(rows, other.Row)
			}
		}
	}
	return slices.Max(mapped(rows, f.value))
}

func (c contest) bars(longest float64) (bars []bar) {
	f := c.headline()
	for i, row := range c.rows {
		b := bar{Colour: i % colours, Y: i * barPitch, Figure: "not measured"}
		if value := f.value(row); value > 0 {
			b.Width, b.Figure = max(int(barLongest*(value/longest)), 2), f.text(row)+" "+f.name
			if f.duration {
				b.Figure += " latency"
			}
		}
		if row != nil && row.Failed {
			b.Width, b.Figure = 0, "failed"
		}
		if ratio := f.ratio(c.rows[0], row); i > 0 && ratio != noFigure {
			b.Ratio = ratio
		}
		bars = append(bars, b)
	}
	return bars
}

func (r *Report) title() string {
	names := mapped(r.Brokers, func(b Broker) string { return Printable(b.Name) })
	if len(names) == 1 {
		return names[0] + " under load"
	}
	return names[0] + " beside " + strings.Join(names[1:], " and ")
}

func (r *Report) legend() (legend []key) {
	x := chartMargin
	for i, b := range r.Brokers {
		legend = append(legend, key{Printable(b.Name), i % colours, x})
		x += 36 + int(glyphWidth*float64(len(b.Name)))
	}
	return legend
}

// wrap breaks text into lines, which SVG does not do by itself.
func wrap(text string, width int) (lines []string) {
	for _, word := range strings.Fields(text) {
		if last := len(lines) - 1; last >= 0 && len(lines[last])+1+len(word) <= width {
			lines[last] += " " + word
		} else {
			lines = append(lines, word)
		}
	}
	return lines
}
