// Package report collects measurements, judges them against their targets, and writes them as
// JSON, Markdown and SVG. A ratio only ever compares values from the same run.
package report

import (
	"fmt"
	"math"
	"slices"
)

// Subject names the program whose values are judged. Any other subject is a reference.
const Subject = "inseam"

// Unit says what a value counts. Less is better, except for rates and scores.
type Unit string

// The units.
const (
	Seconds      Unit = "s"
	Milliseconds Unit = "ms"
	Megabytes    Unit = "MB"
	Percent      Unit = "%"
	Count        Unit = ""
	PerSecond    Unit = "/s"
	MBPerSecond  Unit = "MB/s"
	Score        Unit = "nDCG@10"
	Recall       Unit = "recall@10"
	Share        Unit = "of the questions"
)

func (u Unit) moreIsBetter() bool {
	return u == PerSecond || u == MBPerSecond || u == Score || u == Share || u == Recall
}

// Target is what a measure has to reach. At most one field is set.
type Target struct {
	Better float64 `json:"better,omitempty"` // at least this many times better than the best reference
	Within float64 `json:"within,omitempty"` // at most this many times worse than the best reference
	Bound  float64 `json:"bound,omitempty"`  // this value, or a better one
	// Each names references, and how many times better than each.
	Each map[string]float64 `json:"each,omitempty"`
}

// Line is something that is measured.
type Line struct {
	Name   string `json:"name"`
	Unit   Unit   `json:"unit"`
	Target Target `json:"target,omitzero"`
}

// Sample is one subject's value in one run.
type Sample struct {
	Subject string  `json:"subject"`
	Run     int     `json:"run"`
	Value   float64 `json:"value"`
}

// Measure is a line with its samples, and what follows from them.
type Measure struct {
	Line
	Samples []Sample `json:"samples"`
	// Ratio is how many times better inseam is than the best reference.
	Ratio   *Spread `json:"ratio,omitempty"`
	Verdict string  `json:"verdict,omitempty"` // Met, Missed, or empty if nothing can be judged
}

// The verdicts.
const Met, Missed = "met", "missed"

// Spread sums up the runs.
type Spread struct {
	Median float64 `json:"median"`
	Min    float64 `json:"min"`
	Max    float64 `json:"max"`
}

func spreadOf(values []float64) *Spread {
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	n := len(values)
	return &Spread{(values[(n-1)/2] + values[n/2]) / 2, values[0], values[n-1]}
}

func (m *Measure) value(subject string) *Spread {
	var values []float64
	for _, s := range m.Samples {
		if s.Subject == subject {
			values = append(values, s.Value)
		}
	}
	return spreadOf(values)
}

// subjects returns inseam, if it was measured, and then the references in their order.
func (m *Measure) subjects() []string {
	var names []string
	if m.value(Subject) != nil {
		names = append(names, Subject)
	}
	for _, s := range m.Samples {
		if !slices.Contains(names, s.Subject) {
			names = append(names, s.Subject)
		}
	}
	return names
}

// judge sets Ratio and Verdict, the latter by the median run.
func (m *Measure) judge() {
	m.Ratio = m.lead(m.subjects()...)
	value, t := m.value(Subject), m.Target
	var met bool
	switch {
	case len(m.judgedBeside()) > 0:
		met = !slices.ContainsFunc(m.judgedBeside(), func(name string) bool { return m.lead(name).Median < t.Each[name] })
	case t.Better > 0 && m.Ratio != nil:
		met = m.Ratio.Median >= t.Better
	case t.Within > 0 && m.Ratio != nil:
		met = m.Ratio.Median >= 1/t.Within
	case t.Bound > 0 && value != nil && m.Unit.moreIsBetter():
		met = math.Round(value.Median*1000)/1000 >= t.Bound // scores are stated to three places
	case t.Bound > 0 && value != nil:
		met = value.Median <= t.Bound
	default:
		return
	}
	if m.Verdict = Missed; met {
		m.Verdict = Met
	}
}

// judgedBeside returns the references of Target.Each that were measured beside inseam.
func (m *Measure) judgedBeside() []string {
	return slices.DeleteFunc(m.subjects(), func(name string) bool { return m.Target.Each[name] == 0 || m.lead(name) == nil })
}

// lead sums up, over the runs that have both, inseam's lead over the best of some references.
func (m *Measure) lead(references ...string) *Spread {
	var ratios []float64
	if m.Unit == Count {
		return nil
	}
	for _, own := range m.Samples {
		least := math.Inf(1)
		for _, other := range m.Samples {
			if own.Subject != Subject || other.Subject == Subject || other.Run != own.Run || !slices.Contains(references, other.Subject) {
				continue
			}
			if m.Unit.moreIsBetter() {
				least = min(least, own.Value/other.Value)
			} else {
				least = min(least, other.Value/own.Value)
			}
		}
		if least > 0 && !math.IsInf(least, 0) {
			ratios = append(ratios, least)
		}
	}
	return spreadOf(ratios)
}

func (u Unit) format(v float64) string {
	switch u {
	case Score, Share, Recall:
		return fmt.Sprintf("%.3f", v)
	case Count, PerSecond, Percent:
		return digits(v) + string(u)
	default:
		return digits(v) + " " + string(u)
	}
}

// digits rounds to three significant digits, but keeps every digit of a whole part.
func digits(v float64) string {
	if v == math.Trunc(v) || math.Abs(v) >= 100 {
		return fmt.Sprintf("%.0f", v)
	}
	return fmt.Sprintf("%.*f", min(4, 2-int(math.Floor(math.Log10(math.Abs(v))))), v)
}
