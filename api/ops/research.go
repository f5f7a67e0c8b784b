package ops

import (
	"context"
	"fmt"
	"net/url"

	"inseam/storage/model"
)

// DocumentLink is the path of the page that shows a document to a person.
func DocumentLink(address string) string { return "/document?address=" + url.QueryEscape(address) }

// ResearchQuery is a search as deep research clients make it.
type ResearchQuery struct {
	Query string `json:"query" doc:"Keywords; a \"quoted phrase\" is required"`
}

// ResearchResults are the hits of a ResearchQuery.
type ResearchResults struct {
	Results []ResearchHit `json:"results"`
}

// ResearchHit is a document, whose id is its address.
type ResearchHit struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// ResearchSearch is Search with its defaults.
func (s *Finder) ResearchSearch(ctx context.Context, c Caller, in ResearchQuery) (*ResearchResults, error) {
	found, err := s.Search(ctx, c, SearchInput{Q: in.Query})
	if err != nil {
		return nil, err
	}
	out := &ResearchResults{Results: []ResearchHit{}}
	for _, hit := range found.Hits {
		out.Results = append(out.Results, ResearchHit{hit.Address, hit.Title, c.Origin + DocumentLink(hit.Address)})
	}
	return out, nil
}

// FetchInput names a ResearchHit.
type FetchInput struct {
	ID string `json:"id" doc:"From search"`
}

// FetchResult is a document's text.
type FetchResult struct {
	ResearchHit
	Text string `json:"text"`
}

// ResearchFetch returns as much of a document's text as one Read can. These
// clients cannot page, so the text itself says where something is missing.
func (s *Reader) ResearchFetch(ctx context.Context, c Caller, in FetchInput) (*FetchResult, error) {
	p, err := s.locate(c, "read", model.Read, in.ID)
	if err != nil {
		return nil, err
	}
	record, err := s.readable(c, p, "")
	if err != nil {
		return nil, err
	}
	address := s.store.Directory().Address(record.Host, record.Path)
	out := &FetchResult{ResearchHit: ResearchHit{address, record.Name(), c.Origin + DocumentLink(address)}}
	if !record.HasText() {
		out.Text = fmt.Sprintf("[This %s document has no text: %s]", record.Mime, record.Reason)
		return out, nil
	}
	part, err := s.Read(ctx, c, ReadInput{Address: address, MaxBytes: MaxRead})
	if err != nil {
		return nil, err
	}
	if part.Text != nil {
		out.Text = *part.Text
	}
	if part.Truncated {
		out.Text += fmt.Sprintf("\n[The document goes on; these are its first %d bytes.]", part.Next)
	}
	return out, nil
}
