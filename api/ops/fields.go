package ops

import (
	"context"
	"fmt"

	"inseam/indexer/outline"
	"inseam/indexer/schema"
	"inseam/query"
	"inseam/storage/model"
)

// A hit shows up to tagsShown tags, and valueShown characters of each value.
const tagsShown, valueShown = 8, 100

// definitionsShown is the most that a record lists.
const definitionsShown = 100

// brokenListed is the most notes that a move names.
const brokenListed = 50

// HitFields are the fields that tell one hit from another. `get` has them all.
type HitFields struct {
	From   string   `json:"from,omitempty"`
	Thread string   `json:"thread,omitempty"`
	Author string   `json:"author,omitempty"`
	Tags   []string `json:"tags,omitempty"`
}

// AllPassages returns the one of the snippet, and then the further ones.
func (h Hit) AllPassages() []Passage {
	m := h.Meta
	return append([]Passage{{h.Snippet, m.Line, m.Page, m.Section, m.Header, m.ReadAt, h.Marks, h.Offset}}, h.Passages...)
}

func hitFields(fields model.Fields) HitFields {
	short := func(value string) string { return fmt.Sprintf("%.*s", valueShown, value) }
	out := HitFields{From: short(fields.Get(schema.From)), Thread: short(fields.Get(schema.Thread)), Author: short(fields.Get(schema.Author))}
	tags := fields.Values(schema.Tag)
	for _, tag := range tags[:min(len(tags), tagsShown)] {
		out.Tags = append(out.Tags, short(tag))
	}
	return out
}

// addDefinitions adds the first names that source code defines. Its outline has the functions and types too.
func (out *Structure) addDefinitions(definitions []outline.Definition) {
	var names []string
	for _, d := range definitions[:min(len(definitions), definitionsShown)] {
		names = append(names, d.Name)
	}
	out.addFields(model.Fields("").With(schema.Defines, names...))
	out.MoreFields += len(definitions) - len(names)
}

// addBrokenLinks names the notes whose links a move broke. The move has happened, so a
// failure to find out is only noted.
func (s *Writer) addBrokenLinks(ctx context.Context, c Caller, move query.Move, out *WriteResult) {
	paths, err := s.query.BrokenBy(ctx, c.Access, move)
	if err != nil && out.Note == "" {
		out.Note = "It is moved, but the index did not tell which links that broke; search for linksto: with the old name."
	}
	out.MoreBroken = max(len(paths)-brokenListed, 0)
	for _, path := range paths[:len(paths)-out.MoreBroken] {
		out.BrokenLinks = append(out.BrokenLinks, s.store.Directory().Address(move.Host, path))
	}
}
