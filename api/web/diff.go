package web

import (
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"inseam/api/ops"
)

const (
	comparePath = "/compare"
	// A page shows this much of a diff.
	diffLines     = 1000
	diffLineBytes = 4 << 10
)

// shownDiff is the dot of the template "diff".
type shownDiff struct {
	Hunks          [][]diffLine
	Added, Removed int64
	Partial        bool
	// Refusal says why there is none.
	Refusal string
}

// diffLine has a number on each side on which it stands.
type diffLine struct {
	Old, New int
	Text     string
}

func showDiff(v *visit, viewer *ops.Viewer, c ops.Caller, address, before, after string) *shownDiff {
	d, err := viewer.Diff(v.ctx, c, address, before, after)
	if err != nil {
		return &shownDiff{Refusal: v.excuse(err)}
	}
	shown, room := &shownDiff{Partial: d.Partial}, diffLines
	for _, hunk := range d.Hunks {
		var lines []diffLine
		old, changed := hunk.FromLine, hunk.ToLine
		for _, l := range hunk.Lines {
			line := diffLine{Old: old, New: changed, Text: strings.TrimRight(l.Content, "\r\n")}
			switch l.Kind {
			case udiff.Insert:
				line.Old, changed, shown.Added = 0, changed+1, shown.Added+1
			case udiff.Delete:
				line.New, old, shown.Removed = 0, old+1, shown.Removed+1
			default:
				old, changed = old+1, changed+1
			}
			if len(line.Text) > diffLineBytes {
				line.Text, shown.Partial = strings.ToValidUTF8(line.Text[:diffLineBytes], "")+"…", true
			}
			if room--; room >= 0 {
				lines = append(lines, line)
			}
		}
		if len(lines) > 0 {
			shown.Hunks = append(shown.Hunks, lines)
		}
	}
	shown.Partial = shown.Partial || room < 0
	return shown
}

func (s *documentPages) showComparison(v *visit) error {
	got, err := s.reader.Get(v.ctx, v.actor, ops.GetInput{Address: v.query.Get("address")})
	if err != nil {
		return err
	}
	return v.render("compare", struct {
		Address string
		Diff    *shownDiff
	}{got.Record.Address, showDiff(v, s.viewer, v.actor, got.Record.Address, v.query.Get("before"), v.query.Get("after"))})
}
