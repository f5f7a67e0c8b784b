package report

import (
	_ "embed"
	"html/template"
	"slices"
	"strings"
)

//go:embed chart.svg
var chartSource string

var chartTemplate = template.Must(template.New("chart").Parse(chartSource))

// The chart is a grid of panels. Its sizes are in pixels.
const (
	chartColumns = 2
	panelWidth   = 440
	panelHeading = 46
	barPitch     = 21
	barLeft      = 92
	barLength    = 250
	margin       = 20
)

type panel struct {
	X, Y        int
	Title, Note string
	Bars        []bar
}

type bar struct {
	X, Y, Length, End int
	Subject, Value    string
	Own               bool
}

// Chart draws a panel of bars for each measure in which inseam is meant to beat its peers, met or not.
// Each panel has a linear scale from zero.
func (r *Report) Chart() string {
	var panels []panel
	top, bottom := margin, margin
	for _, s := range r.Sections {
		for _, m := range s.Measures {
			if m.Target.Better == 0 && m.Target.Each == nil || m.Ratio == nil {
				continue
			}
			column := len(panels) % chartColumns
			if column == 0 {
				top = bottom
			}
			p := m.panel(margin+column*panelWidth, top)
			if slices.ContainsFunc(panels, func(earlier panel) bool { return earlier.Title == p.Title }) {
				p.Title += " (" + s.Part + ")"
			}
			panels = append(panels, p)
			bottom = max(bottom, top+panelHeading+len(p.Bars)*barPitch+margin)
		}
	}
	var svg strings.Builder
	// The template and the types are fixed and a Builder takes everything, so this cannot fail.
	_ = chartTemplate.Execute(&svg, map[string]any{
		"Width": chartColumns*panelWidth + margin, "Height": bottom + margin, "Bottom": bottom + margin/4,
		"Margin": margin, "Panels": panels, "Machine": r.Machine,
	})
	return svg.String()
}

func (m *Measure) panel(x, y int) panel {
	p := panel{X: x, Y: y, Title: m.Name, Note: m.ratioText() + ": target " + m.Verdict}
	var longest float64
	for _, subject := range m.subjects() {
		longest = max(longest, m.value(subject).Median)
	}
	for i, subject := range m.subjects() {
		value := m.value(subject).Median
		length := max(1, int(barLength*value/longest))
		p.Bars = append(p.Bars, bar{
			X: barLeft, Y: panelHeading + i*barPitch, Length: length, End: barLeft + length + 6,
			Subject: subject, Value: m.Unit.format(value), Own: subject == Subject,
		})
	}
	return p
}
