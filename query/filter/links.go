package filter

import (
	"context"
	"path"
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/schema"
	"inseam/storage/model"
)

// maxNamesakes bounds the documents that are looked up for links.
const maxNamesakes = 10000

// linkTargets has the documents that some links may lead to, by their host and by the
// names under which they are linked.
type linkTargets map[hostName]*namesakes

type hostName struct {
	host model.HostID
	name string
}

type namesakes struct {
	ids   []model.RecordID
	files []schema.File
	// resolved remembers each link's end, by the folder that it is in.
	resolved map[[2]string]model.RecordID
}

// linkNames returns the names by which a link can lead to a record.
func linkNames(r *model.Record) []string {
	names := []string{schema.Link(r.Path).Name()}
	for _, alias := range r.Fields.Values(schema.Alias) {
		names = appendNew(names, schema.Link(alias).Name())
	}
	return names
}

func (t linkTargets) add(r *model.Record) {
	for _, name := range linkNames(r) {
		key := hostName{r.Host, name}
		if t[key] == nil {
			t[key] = &namesakes{resolved: map[[2]string]model.RecordID{}}
		}
		t[key].ids, t[key].files = append(t[key].ids, r.ID), append(t[key].files, schema.File{Path: r.Path, Aliases: r.Fields.Values(schema.Alias)})
	}
}

// resolve returns the document that a link in a note leads to, or 0.
func (t linkTargets) resolve(note *model.Record, link schema.Link) model.RecordID {
	n := t[hostName{note.Host, link.Name()}]
	if n == nil {
		return 0
	}
	from := model.WholePath(note.Path)
	key := [2]string{from[:strings.LastIndexByte(from, '/')+1], string(link)}
	if _, known := n.resolved[key]; !known {
		n.resolved[key] = 0
		if i := link.Resolve(from, n.files); i >= 0 {
			n.resolved[key] = n.ids[i]
		}
	}
	return n.resolved[key]
}

// named returns the documents that have one of some names, or such an alias.
func (d Documents) named(ctx context.Context, names []string) ([]*model.Record, error) {
	var terms []string
	for _, name := range names {
		asAlias, _ := schema.Named(schema.Alias).Terms(name)
		terms = append(append(terms, schema.FileTerm(name)), asAlias...)
	}
	records, err := d.withAny(ctx, terms, maxNamesakes)
	return withoutParts(records), err
}

// withoutParts leaves those out, since a link leads to their long text.
func withoutParts(records []*model.Record) []*model.Record {
	return slices.DeleteFunc(records, func(r *model.Record) bool { return model.IsPart(r.Path) })
}

func linkTerms(names []string) (terms []string) {
	for _, name := range names {
		ofName, _ := schema.Named(schema.LinksTo).Terms(name)
		terms = append(terms, ofName...)
	}
	return terms
}

// linksTo is met by the notes with a link that leads to a document, which is given by its
// address, its path, the end of that, or an alias. Where there is no such document, the
// links count that would lead to it.
func (d Documents) linksTo(ctx context.Context, value string) (criterion, error) {
	want := schema.Link(value)
	records, err := d.named(ctx, []string{want.Name()})
	if err != nil {
		return criterion{}, err
	}
	names, wanted := []string{want.Name()}, map[model.RecordID]bool{}
	for _, r := range d.meant(value, records) {
		wanted[r.ID] = true
		for _, name := range linkNames(r) {
			names = appendNew(names, name)
		}
	}
	if len(names) > 1 {
		if records, err = d.named(ctx, names); err != nil {
			return criterion{}, err
		}
	}
	targets := linkTargets{}
	for _, r := range records {
		targets.add(r)
	}
	return criterion{need: has(indexer.AnyOf, linkTerms(names)), matches: func(note *model.Record) bool {
		return slices.ContainsFunc(note.Fields.Values(schema.LinksTo), func(text string) bool {
			link := schema.Link(text)
			if id := targets.resolve(note, link); id != 0 || len(wanted) > 0 {
				return wanted[id]
			}
			missing := d.withinHost(note, want.Target())
			return !strings.HasPrefix(missing, model.Scheme) && (link.Resolve(model.WholePath(note.Path), []schema.File{{Path: missing}}) == 0 || endsWith(link.Target(), missing))
		})
	}}, nil
}

func endsWith(path, end string) bool {
	return strings.HasSuffix("/"+path, "/"+strings.TrimPrefix(end, "/"))
}

// meant returns those of some records that a filter's value names most exactly.
func (d Documents) meant(value string, records []*model.Record) []*model.Record {
	want := schema.Link(value).Target()
	target := func(r *model.Record) string { return schema.Link(r.Path).Target() }
	isPath := strings.Contains(value, "/") || path.Ext(value) != ""
	for _, names := range []func(*model.Record) bool{
		func(r *model.Record) bool { return d.withinHost(r, want) != want && d.withinHost(r, want) == target(r) },
		func(r *model.Record) bool { return isPath && target(r) == strings.TrimPrefix(want, "/") },
		func(r *model.Record) bool { return endsWith(target(r), want) },
		func(r *model.Record) bool { return slices.Contains(linkNames(r), want) },
	} {
		if found := slices.DeleteFunc(slices.Clone(records), func(r *model.Record) bool { return !names(r) }); len(found) > 0 {
			return found
		}
	}
	return nil
}

// withinHost returns the path in an address on a record's host, and anything else as it is.
func (d Documents) withinHost(r *model.Record, address string) string {
	root := d.Directory.Address(r.Host, "")
	if rest, full := strings.CutPrefix(address, root); full {
		return rest
	}
	return strings.TrimPrefix(address, path.Base(root)+"/")
}
