package ops

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"inseam/indexer/outline"
	"inseam/indexer/schema"
	"inseam/storage/blob"
	"inseam/storage/model"
)

// The room for a record's outline and fields, as JSON.
const outlineRoom, fieldsRoom = 6 << 10, 6 << 10

// Structure is what an agent needs to pick a part of a document.
type Structure struct {
	Lines   int                 `json:"lines"`
	Pages   int                 `json:"pages,omitempty"`
	Fields  map[string][]string `json:"fields,omitempty"`
	Outline []Heading           `json:"outline,omitempty"`
	// MoreFields counts the values, and MoreSections the sections, that did not fit.
	MoreFields   int `json:"moreFields,omitempty"`
	MoreSections int `json:"moreSections,omitempty"`

	fieldsRoom int // what is left of it
}

// Heading is where a section starts. Section is its path.
type Heading struct {
	Section string `json:"section"`
	Line    int    `json:"line"`
	Page    int    `json:"page,omitempty"`
}

// Describe is Get for agents: with the Structure, and as many versions as fit.
func (s *Reader) Describe(ctx context.Context, c Caller, in GetInput) (*GetResult, error) {
	out, err := s.Get(ctx, c, in)
	if err != nil {
		return nil, err
	}
	r := &out.Record
	if r.stored != nil {
		r.addFields(schema.Shown(r.stored))
		// The record is of use without its text, which the next read repairs.
		if err := s.addStructure(ctx, r.stored, in.Section, &r.Structure); err != nil && !errors.Is(err, blob.ErrDamaged) && !errors.Is(err, model.Unavailable) {
			return nil, err
		}
	}
	for over := jsonLen(out) + len(`,"moreVersions":1000000`) - resultBytes; over > 0 && len(r.Versions) > 0; r.MoreVersions++ {
		last := len(r.Versions) - 1
		over, r.Versions = over-jsonLen(r.Versions[last]), r.Versions[:last]
	}
	return out, nil
}

func (out *Structure) addFields(fields model.Fields) {
	if out.Fields == nil {
		out.Fields, out.fieldsRoom = map[string][]string{}, fieldsRoom
	}
	for name, value := range fields.All() {
		size := encodedLen(name) + encodedLen(value) + len(`"":[""],`)
		if size > out.fieldsRoom {
			out.MoreFields++
			continue
		}
		out.fieldsRoom -= size
		out.Fields[name] = append(out.Fields[name], value)
	}
}

func (s *Reader) addStructure(ctx context.Context, r *model.Record, section string, out *Structure) error {
	if !r.ShowsText() {
		return nil
	}
	v := s.store.View()
	defer v.Close()
	text, err := v.Text(r)
	if err != nil {
		return err
	}
	lines, linesErr := text.Lines()
	o, outlineErr := s.outline(ctx, r, text)
	if err := cmp.Or(linesErr, outlineErr); err != nil {
		return err
	}
	out.Lines, out.Pages = lines, lastPage(text.Label())
	out.addDefinitions(o.Definitions)
	first, end := 0, len(o.Sections)
	if section != "" {
		found, err := findSection(o, section)
		if err != nil {
			return err
		}
		first, end = found[0], found[0]+1
		for end < len(o.Sections) && o.Sections[end].Depth > o.Sections[first].Depth {
			end++
		}
	}
	out.Outline = headings(o, r, first, end)
	out.MoreSections = end - first - len(out.Outline)
	return nil
}

func lastPage(label blob.Label) int {
	if len(label.Sections) == 0 {
		return 0
	}
	return label.Sections[len(label.Sections)-1].Page
}

// findSection returns the numbers of the sections that a name means, best first.
func findSection(o *outline.Outline, name string) ([]int, error) {
	if len(o.Sections) == 0 {
		return nil, model.NotFound.Errorf("this document has no sections; read it by line")
	}
	if len(name) <= model.MaxPath {
		if found := o.Find(name); len(found) > 0 {
			return found, nil
		}
	}
	return nil, model.NotFound.Errorf("this document has no section %.80q; `get` gives its outline", name)
}

// sectionPath leaves out a first heading that is the document's title.
func sectionPath(o *outline.Outline, r *model.Record, n int) string {
	return strings.TrimPrefix(o.Path(n), r.Title+outline.Separator)
}

// headings lists the sections from first to end, down to the greatest depth that
// fits whole. Where that would be a title at most, it lists sections of the next
// depth at even steps.
func headings(o *outline.Outline, r *model.Record, first, end int) []Heading {
	byDepth := map[int][]int{}
	for n := first; n < end; n++ {
		byDepth[o.Sections[n].Depth] = append(byDepth[o.Sections[n].Depth], n)
	}
	heading := func(n int) Heading { return Heading{sectionPath(o, r, n), o.Sections[n].Line, o.Sections[n].Page} }
	room := outlineRoom
	// take returns every step-th section of a depth, or nil if those do not fit.
	take := func(sections []int, step int) (taken []int) {
		size := 0
		for i := 0; i < len(sections); i += step {
			size += jsonLen(heading(sections[i])) + 1
			if size > room {
				return nil
			}
			taken = append(taken, sections[i])
		}
		room -= size
		return taken
	}
	var chosen []int
	for _, depth := range slices.Sorted(maps.Keys(byDepth)) {
		sections := byDepth[depth]
		taken := take(sections, 1)
		for step := 2; taken == nil && len(chosen) <= 1 && step <= len(sections); step += 1 + step/4 {
			taken = take(sections, step)
		}
		chosen = append(chosen, taken...)
		if len(taken) < len(sections) {
			break
		}
	}
	slices.Sort(chosen)
	list := make([]Heading, len(chosen))
	for i, n := range chosen {
		list[i] = heading(n)
	}
	return list
}
