package rank

import (
	"slices"
	"strings"

	"inseam/indexer/outline"
	"inseam/indexer/schema"
	"inseam/storage/blob"
)

// definitions returns the places in a passage that define a name which the query asks for.
// For a question about a function or a type, the place starts with the comment above it.
func (r *Ranker) definitions(d *Document, p *Passage) (names []outline.Span) {
	if r.plan.Definitions == nil || !outline.HasDefinitions(d.Record.Mime) {
		return nil
	}
	o := outline.Of(d.Record.Mime, p.Bytes, blob.Label{})
	for _, defined := range o.Definitions {
		if len(names) < maxExcerpts && slices.Contains(r.plan.Definitions, schema.DefinitionTerm(defined.Name)) {
			if n := o.At(defined.Start); r.plan.AboutDefinitions && n >= 0 && strings.HasSuffix(o.Sections[n].Title, defined.Name) {
				defined.Start = o.Sections[n].Start
			}
			names = append(names, defined.Span)
		}
	}
	return names
}
