package report

import (
	"bytes"
	"embed"
	"html/template"
)

//go:embed templates
var templates embed.FS

// page is what templates/page.html shows.
type page struct {
	*Report
	Title               string
	Chart               chart
	Comparison, Details [][]string
	Notes               []string
	Sections            []section
}

type section struct {
	Name, About string
	Plots       []plot
}

// HTML returns a page that needs no script and no other file.
func (r *Report) HTML() ([]byte, error) {
	contests := r.contests()
	p := page{Report: r, Title: r.title(), Chart: r.chart(contests), Details: r.details(), Notes: r.notes()}
	if len(r.Brokers) > 1 {
		p.Comparison = r.comparison()
	}
	p.Sections = mapped(contests, func(c contest) section { return section{c.Name, c.Workload.About, c.plots()} })
	return render("page.html", p)
}

func render[T page | chart](name string, content T) ([]byte, error) {
	t, err := template.ParseFS(templates, "templates/*")
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	err = t.ExecuteTemplate(&out, name, content)
	return out.Bytes(), err
}
