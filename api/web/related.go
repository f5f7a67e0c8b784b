package web

import (
	"inseam/api/ops"
	"inseam/indexer/schema"
	"inseam/query"
)

// relatedShown is the most mails of a thread, or notes with a link, that a page lists.
const relatedShown = 30

// related is the other documents that belong with one.
type related struct {
	Title string
	Hits  []ops.Hit
	// All, unless empty, leads to those that do not fit.
	All string
}

// findRelated returns a mail's thread or a note's backlinks, and nil where there are none.
func (s *documentPages) findRelated(v *visit, address string, w *ops.Window) *related {
	r, in, itself := new(related), ops.SearchInput{TopK: relatedShown + 1}, 0
	switch thread := w.Fields.Get(schema.Thread); {
	case thread != "":
		r.Title, in.Q, in.Sort, itself = "The thread", query.Filter{Field: schema.Thread, Value: thread}.String(), "oldest", 1
	case isMarkdownFile(w.Details.Mime):
		r.Title, in.Q, in.Sort = "Notes that link here", query.Filter{Field: schema.LinksTo, Value: address}.String(), "newest"
	default:
		return nil
	}
	found, err := s.finder.Search(v.ctx, v.actor, in)
	if err != nil {
		s.log.Warn("a document is shown without those related to it", "error", err)
		return nil
	}
	if len(found.Filters) == 0 || len(found.Hits) <= itself {
		return nil
	}
	r.Hits = found.Hits[:min(len(found.Hits), relatedShown)]
	if len(found.Hits) > relatedShown {
		r.All = link(searchPath, "q", in.Q, "sort", in.Sort)
	}
	return r
}
