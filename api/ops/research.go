package ops

import (
	"context"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"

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

// ResearchHit is a document, whose id is its address. For a passage far into a
// long document, the id also says where to start.
type ResearchHit struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	URL   string `json:"url"`
	// Text is the best passages in a search, and a part of the document in a fetch.
	Text string `json:"text"`
}

// ResearchSearch is Search with its defaults.
func (s *Finder) ResearchSearch(ctx context.Context, c Caller, in ResearchQuery) (*ResearchResults, error) {
	found, err := s.Search(ctx, c, SearchInput{Q: in.Query})
	if err != nil {
		return nil, err
	}
	out := &ResearchResults{Results: []ResearchHit{}}
	room := resultBytes
	for _, hit := range found.Hits {
		result := ResearchHit{hit.Address, hit.Title, c.Origin + DocumentLink(hit.Address), researchText(hit)}
		if hit.Offset > resultBytes/2 {
			result.ID += "#offset=" + strconv.Itoa(hit.Offset-lineReadBytes)
		}
		room -= jsonLen(result) + 1
		if room < 0 && len(out.Results) > 0 {
			break
		}
		out.Results = append(out.Results, result)
	}
	return out, nil
}

// researchText puts a hit's passages into the one text that these clients see. Where
// a passage has a page or a section, or is not the first, a line before it says where it is.
func researchText(hit Hit) string {
	var parts []string
	for i, p := range hit.AllPassages() {
		text := p.Snippet
		if p.Header != "" && !strings.HasPrefix(text, p.Header) {
			text = p.Header + "\n" + text
		}
		if i > 0 || p.Page != 0 || p.Section != "" {
			text = whereFrom(p.Line, p.Page, p.Section) + text
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, "\n\n")
}

// whereFrom is the line that tells where a part of a document starts.
func whereFrom(line, page int, section string) string {
	where := fmt.Sprintf("[From line %d", line)
	if page != 0 {
		where += fmt.Sprintf(", page %d", page)
	}
	if section != "" {
		where += ", in " + section
	}
	return where + ".]\n"
}

// FetchInput names a ResearchHit.
type FetchInput struct {
	ID string `json:"id" doc:"From search or an earlier fetch. An address may end in #page=N, #line=N or #section=HEADING"`
}

// fragment is the end of an id that names a part of the document.
var fragment = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`#(?:(offset|line|page)=(\d{1,12})|section=(.+))$`) })

// readOf returns the read that an id stands for. A document's own name wins over a fragment.
func (s *Reader) readOf(c Caller, id string) (in ReadInput, r *model.Record, err error) {
	find := func(address string) (*model.Record, error) {
		p, err := s.locate(c, "read", model.Read, address)
		if err != nil {
			return nil, err
		}
		return s.readable(c, p, "")
	}
	r, err = find(id)
	match := fragment().FindStringSubmatch(id)
	if err == nil || match == nil {
		return in, r, err
	}
	in.Section = match[3]
	if field := map[string]*int{"offset": &in.Offset, "line": &in.Line, "page": &in.Page}[match[1]]; field != nil {
		*field, _ = strconv.Atoi(match[2]) // The pattern checked it.
	}
	r, err = find(strings.TrimSuffix(id, match[0]))
	return in, r, err
}

// ResearchFetch returns a part of a document's text. These clients see nothing
// but the text, so that says where it starts and how to go on.
func (s *Reader) ResearchFetch(ctx context.Context, c Caller, fetch FetchInput) (*ResearchHit, error) {
	in, record, err := s.readOf(c, fetch.ID)
	if err != nil {
		return nil, err
	}
	in.Address = s.store.Directory().Address(record.Host, record.Path)
	out := &ResearchHit{ID: in.Address, Title: record.Name(), URL: c.Origin + DocumentLink(in.Address)}
	if in != (ReadInput{Address: in.Address}) {
		out.ID = fetch.ID
	}
	if !record.HasText() && !record.HasMembers {
		out.Text = fmt.Sprintf("[This %s document has no text: %s]", record.Mime, record.Reason)
		return out, nil
	}
	in.reserved = jsonLen(out) + encodedLen(in.Address)
	part, err := s.Read(ctx, c, in)
	if err != nil {
		return nil, err
	}
	if out.ID != in.Address {
		out.Text = whereFrom(part.Line, part.Page, part.Section)
	}
	if record.HasMembers && !record.InParts() {
		out.Text = "[" + part.Note + "]\n"
	}
	if part.Text != nil {
		out.Text += *part.Text
	}
	if part.Truncated {
		out.Text += fmt.Sprintf("\n[The document goes on: fetch %s#offset=%d]", in.Address, part.Next)
	}
	return out, nil
}
