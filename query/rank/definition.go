package rank

import (
	"slices"

	"inseam/indexer/outline"
	"inseam/indexer/schema"
	"inseam/storage/blob"
)

// definitions returns the places in a passage that define a name which the query asks for.
func (r *Ranker) definitions(d *Document, p *Passage) (names []outline.Span) {
	if r.plan.Definitions == nil || !outline.HasDefinitions(d.Record.Mime) {
		return nil
	}
	for _, defined := range outline.Of(d.Record.Mime, p.Bytes, blob.Label{}).Definitions {
		if len(names) < maxExcerpts && slices.Contains(r.plan.Definitions, schema.DefinitionTerm(defined.Name)) {
			names = append(names, defined.Span)
		}
	}
	return names
}
