package filter

import (
	"context"
	"maps"
	"slices"
	"strings"

	"inseam/indexer/schema"
	"inseam/storage/model"
)

// Move is a document or a folder that has just moved within its host.
type Move struct {
	Host     model.HostID
	From, To string
}

// covers reports whether the document that is now at a path has moved.
func (m Move) covers(path string) bool {
	return model.WholePath(path) == m.To || strings.HasPrefix(path, m.To+"/")
}

// before returns a record as it was before the move.
func (m Move) before(r *model.Record) *model.Record {
	if !m.covers(r.Path) {
		return r
	}
	old := *r
	old.Path = m.From + r.Path[len(m.To):]
	return &old
}

// Broken returns the paths, in order, of the notes with a link that led to a document
// before a move, and no longer leads to that one.
func (d Documents) Broken(ctx context.Context, m Move) ([]string, error) {
	moved, err := d.moved(m)
	if err != nil {
		return nil, err
	}
	renamed := map[string]bool{}
	for _, r := range moved {
		renamed[schema.Link(r.Path).Name()], renamed[schema.Link(m.before(r).Path).Name()] = true, true
	}
	notes, err := d.withAny(ctx, linkTerms(slices.Collect(maps.Keys(renamed))), maxNamesakes)
	if err != nil {
		return nil, err
	}
	// The links that can change are those to a name that moved, and those of the notes that did.
	notes, names := append(notes, moved...), map[string]bool{}
	for _, note := range notes {
		for _, link := range note.Fields.Values(schema.LinksTo) {
			if name := schema.Link(link).Name(); renamed[name] || m.covers(note.Path) {
				names[name] = true
			}
		}
	}
	files, err := d.named(ctx, slices.Collect(maps.Keys(names)))
	if err != nil {
		return nil, err
	}
	then, now := linkTargets{}, linkTargets{}
	for _, r := range withoutParts(slices.Concat(files, moved)) {
		if r.Host == m.Host {
			then.add(m.before(r))
			now.add(r)
		}
	}
	var broken []string
	for _, note := range notes {
		old := m.before(note)
		if note.Host == m.Host && slices.ContainsFunc(note.Fields.Values(schema.LinksTo), func(text string) bool {
			link := schema.Link(text)
			led := then.resolve(old, link)
			return names[link.Name()] && led != 0 && led != now.resolve(note, link)
		}) {
			broken = append(broken, model.WholePath(note.Path))
		}
	}
	slices.Sort(broken)
	return slices.Compact(broken), ctx.Err()
}

// moved returns the records at their new paths. It asks the catalog, which the index may lag behind.
func (d Documents) moved(m Move) (records []*model.Record, err error) {
	var ids []model.RecordID
	err = d.Catalog.Stamps(m.Host, m.To, "", func(s model.Stamp) bool {
		if m.covers(s.Path) {
			ids = append(ids, s.ID)
		}
		return true
	})
	for i := 0; err == nil && i < len(ids); i++ {
		var r *model.Record
		if r, err = d.record(ids[i]); r != nil {
			records = append(records, r)
		}
	}
	return records, err
}
