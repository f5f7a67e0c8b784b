package ops

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"inseam/query"
	"inseam/storage/model"
)

const (
	// hostsListed is the number of hosts past which a result lists only some.
	hostsListed = 50
	// maxNamed is the most hosts that one call may name.
	maxNamed = 1000
	// searchBytes is the most that a result takes as JSON, unless the call gives maxChars.
	// It is over resultBytes, since 100 hits take about that without their snippets.
	searchBytes = 38000
)

// SearchInput is a query and its filters.
type SearchInput struct {
	Q              string   `json:"q,omitempty" doc:"Plain words; a hit need not have them all. A \"quoted phrase\" is required (OR between phrases: either); word* is a prefix. Filters are field:value, field:\"two words\", -field:value (OR between them: either). Fields: type (an extension, mail, note, pdf, document, sheet, slides, code, web, picture, archive, issue), from, to, thread (a hit's), has:attachment, author, tag, linksto (a note's name or address), front matter keys, defines (a name in code). May be empty with a filter or sort"`
	Sort           string   `json:"sort,omitempty" doc:"relevance, newest or oldest (by modified, which for mail is its Date)"`
	Mode           string   `json:"mode,omitempty" doc:"words, hybrid (also by meaning) or best (then reranked); by default the highest that is ready"`
	Hosts          []string `json:"hosts,omitempty" doc:"Only these host ids"`
	TopK           int      `json:"topK,omitempty" range:"1-100" default:"10"`
	Offset         int      `json:"offset,omitempty" range:"0-10000" doc:"Hits to skip"`
	MaxChars       int      `json:"maxChars,omitempty" range:"1-40000" doc:"For all snippets together; by default 400 for each of topK"`
	Path           string   `json:"path,omitempty" doc:"A name at any depth (*.pdf, drafts), or a glob from the host's root (notes/2025)"`
	NotPath        string   `json:"notPath,omitempty" doc:"Leave out these, given as for path"`
	Exclude        string   `json:"exclude,omitempty" doc:"Words that a hit must not have"`
	ModifiedAfter  string   `json:"modifiedAfter,omitempty" doc:"Date or RFC 3339 time"`
	ModifiedBefore string   `json:"modifiedBefore,omitempty"`
}

// SearchResult has the hits, and what was searched for them.
type SearchResult struct {
	Hits []Hit      `json:"hits"`
	Mode query.Mode `json:"mode"`
	// Filters has those in q that applied. Any other name:value was searched as words.
	Filters   []string       `json:"filters,omitempty"`
	Unmatched []Unmatched    `json:"unmatched,omitempty"`
	Hosts     []SearchedHost `json:"hosts"`
	MoreHosts int            `json:"moreHosts,omitempty"`
	// Incomplete says that the hits are right, but that there may be others.
	Incomplete bool `json:"incomplete,omitempty"`
	// NextOffset is that of the first hit that did not fit.
	NextOffset int `json:"nextOffset,omitempty"`
	// Note says why there are no hits, where Unmatched and Hosts do not, or why there are fewer.
	Note string `json:"note,omitempty"`
	// NoPath says that the note is about the path.
	NoPath bool `json:"-"`
}

const (
	noPathNote   = "No document has such a path. Give a name at any depth, such as *.pdf or drafts; with a slash it counts from the root of the host, as in notes/2025 or **/2025/*.md."
	unmetNote    = "No document passes %.200s. A value is a whole word or tag, without wildcards; the description of q lists the types, and `get` shows a document's fields."
	cutNote      = "More hits would make this reply too large. Call again with nextOffset as offset."
	noPhraseNote = "A quoted phrase is required, word for word, and no document that was searched has it. Try without the quotes."
)

// Hit is a document that was found.
type Hit struct {
	Address string  `json:"address"`
	Host    string  `json:"host"`
	Score   float64 `json:"score"`
	Title   string  `json:"title"`
	Snippet string  `json:"snippet"`
	Meta    HitMeta `json:"meta"`
	// Passages are further ones, best first.
	Passages []Passage `json:"passages,omitempty"`
	// Marks are the matched words in the snippet and Offset is its start, for pages.
	Marks  []query.Span `json:"-"`
	Offset int          `json:"-"`
}

// Passage is a further place in a hit's document.
type Passage struct {
	Snippet string `json:"snippet"`
	Line    int    `json:"line"`
	Page    int    `json:"page,omitempty"`
	Section string `json:"section,omitempty"`
	// Header is left out where the hit's is the same.
	Header string `json:"header,omitempty"`
	// ReadAt is as in a HitMeta.
	ReadAt int `json:"offset,omitempty"`
	// Marks and Offset are as in a Hit.
	Marks  []query.Span `json:"-"`
	Offset int          `json:"-"`
}

// HitMeta describes a hit's document, and where in it the snippet starts.
type HitMeta struct {
	Mime     string    `json:"mime"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	SyncedAt time.Time `json:"syncedAt"`
	Line     int       `json:"line,omitempty"`
	Page     int       `json:"page,omitempty"`
	Section  string    `json:"section,omitempty"`
	Header   string    `json:"header,omitempty"`
	// ReadAt is the snippet's offset, where a read from its line would end before it does.
	ReadAt int `json:"offset,omitempty"`
	// By is "meaning" for a hit that words did not find.
	By     string   `json:"by,omitempty"`
	AlsoAt []string `json:"alsoAt,omitempty"`
	HitFields
}

// Unmatched is a word that no document has.
type Unmatched struct {
	Word       string `json:"word"`
	DidYouMean string `json:"didYouMean,omitempty"`
}

// SearchedHost says whether and how fully a host was searched.
type SearchedHost struct {
	ID       string  `json:"id"`
	Name     string  `json:"name"`
	Searched bool    `json:"searched"`
	Reason   string  `json:"reason,omitempty"`
	Coverage float64 `json:"coverage"`
	Items    int64   `json:"items"`
}

// Search ranks the documents that the caller may search.
func (s *Finder) Search(ctx context.Context, c Caller, in SearchInput) (*SearchResult, error) {
	after, afterErr := parseTime("modifiedAfter", in.ModifiedAfter)
	before, beforeErr := parseTime("modifiedBefore", in.ModifiedBefore)
	named, refused, namedErr := s.namedHosts(c, model.Search, in.Hosts)
	if err := cmp.Or(afterErr, beforeErr, namedErr); err != nil {
		return nil, err
	}
	// Coverage is read first, so that it never claims what the search did not see.
	unindexed := s.index.Pending(c.Network)
	show := func(found *query.SearchResult) *SearchResult {
		return s.showResult(c, found, named, refused, unindexed)
	}
	request := query.SearchRequest{
		Q: in.Q, Sort: query.Sort(in.Sort), Mode: query.Mode(in.Mode), Hosts: named, TopK: in.TopK, Offset: in.Offset, MaxChars: in.MaxChars,
		Path: in.Path, NotPath: in.NotPath, Exclude: in.Exclude, ModifiedAfter: after, ModifiedBefore: before,
	}
	tooLarge := false
	if in.MaxChars == 0 {
		request.Excess = func(found *query.SearchResult) (excess int) {
			if mayBeLarge(found) {
				excess = jsonLen(show(found)) - searchBytes
			}
			tooLarge = excess > 0
			return excess
		}
	}
	found, err := s.query.Search(ctx, c.Access, request)
	if err != nil {
		return nil, err
	}
	out := show(found)
	if tooLarge {
		out.dropExcess(in.Offset)
	}
	s.auditLookup(c, "search", place{}, in.Q)
	return out, nil
}

// mayBeLarge spares the usual result from being measured.
func mayBeLarge(found *query.SearchResult) bool {
	const perHit, perAddress = 1000, 100
	size := 0
	for _, hit := range found.Hits {
		size += perHit + len(hit.Snippet) + len(hit.Header) + len(hit.Section) + len(hit.Record.Path) + len(hit.Record.Title)
		for _, p := range hit.More {
			size += len(p.Snippet) + len(p.Header) + len(p.Section)
		}
		for _, r := range hit.AlsoAt {
			size += perAddress + len(r.Path)
		}
	}
	return size > searchBytes/2
}

// dropExcess leaves out the last hits, until the rest fit.
func (r *SearchResult) dropExcess(offset int) {
	r.Note, r.NextOffset = cutNote, offset+len(r.Hits)
	for size := jsonLen(r); size > searchBytes && len(r.Hits) > 1; r.NextOffset-- {
		last := len(r.Hits) - 1
		size, r.Hits = size-jsonLen(r.Hits[last]), r.Hits[:last]
	}
}

func (s *Finder) showResult(c Caller, found *query.SearchResult, named []model.HostID, refused []string, unindexed map[model.Space]int) *SearchResult {
	out := &SearchResult{Hits: make([]Hit, 0, len(found.Hits)), Mode: found.Mode, Hosts: []SearchedHost{}, Incomplete: found.Incomplete}
	if found.NoPath {
		out.Note, out.NoPath = noPathNote, true
	} else if found.Unmet != nil {
		out.Note = fmt.Sprintf(unmetNote, found.Unmet)
	} else if found.NoPhrase {
		out.Note = noPhraseNote
	}
	directory := s.store.Directory()
	for _, hit := range found.Hits {
		if h := directory.Host(hit.Record.Host); h != nil {
			out.Hits = append(out.Hits, showHit(directory, h, hit))
		}
	}
	for _, filter := range found.Filters {
		out.Filters = append(out.Filters, filter.String())
	}
	for _, word := range found.Unmatched {
		out.Unmatched = append(out.Unmatched, Unmatched(word))
	}
	if named == nil {
		named, out.MoreHosts = s.notableHosts(c, found.Hits)
	}
	for _, id := range named {
		if h := directory.Host(id); h != nil {
			info := s.describeHost(h, c.spaces(model.Search, h), unindexed)
			out.Hosts = append(out.Hosts, SearchedHost{info.ID, info.Name, true, info.Reason, info.Coverage, info.Items})
		}
	}
	slices.SortFunc(out.Hosts, func(a, b SearchedHost) int { return strings.Compare(a.ID, b.ID) })
	for _, name := range refused {
		out.Hosts = append(out.Hosts, SearchedHost{ID: name, Name: name, Reason: "not a host that you may search; `hosts` lists those you reach"})
	}
	return out
}

func showHit(directory *model.Directory, h *model.Host, hit query.Hit) Hit {
	r := hit.Record
	out := Hit{
		Address: directory.Address(h.ID, r.Path), Host: h.Name, Score: rounded(hit.Score), Title: r.Name(), Snippet: hit.Snippet, Marks: hit.Marks, Offset: hit.Offset,
		Meta: HitMeta{
			Mime: r.Mime, Size: r.ShownSize(), Modified: shown(r.Modified), SyncedAt: shown(r.SyncedAt), Line: hit.Line, Page: hit.Page,
			Section: hit.Section, Header: hit.Header, ReadAt: readAt(hit.Passage), HitFields: hitFields(r.Fields),
		},
	}
	if hit.ByMeaning {
		out.Meta.By = "meaning"
	}
	for _, p := range hit.More {
		if p.Header == hit.Header {
			p.Header = ""
		}
		out.Passages = append(out.Passages, Passage{p.Snippet, p.Line, p.Page, p.Section, p.Header, readAt(p), p.Marks, p.Offset})
	}
	for _, duplicate := range hit.AlsoAt {
		if address := directory.Address(duplicate.Host, duplicate.Path); address != "" {
			out.Meta.AlsoAt = append(out.Meta.AlsoAt, address)
		}
	}
	return out
}

func readAt(p query.Passage) int {
	if p.Column+len(p.Snippet) > lineReadBytes {
		return p.Offset
	}
	return 0
}

// rounded keeps four digits of a score, since a reader pays for each.
func rounded(score float64) float64 {
	if score <= 0 {
		return 0
	}
	scale := math.Pow10(3 - int(math.Floor(math.Log10(score))))
	return math.Round(score*scale) / scale
}

// namedHosts sorts host ids into those where the caller has scopes and the rest.
// With no names, reached is nil, which stands for all.
func (s *Finder) namedHosts(c Caller, scopes model.Scopes, names []string) (reached []model.HostID, refused []string, err error) {
	if len(names) == 0 {
		return nil, nil, nil
	}
	if len(names) > maxNamed || slices.ContainsFunc(names, func(name string) bool { return len(name) > model.MaxPath }) {
		return nil, nil, model.TooLarge.Errorf("hosts may have %d ids; leave it out to search them all", maxNamed)
	}
	reached = []model.HostID{}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if h := s.store.Directory().HostNamed(c.Network, name); c.reaches(scopes, h) {
			reached = append(reached, h.ID)
		} else {
			refused = append(refused, name)
		}
	}
	return reached, refused, nil
}

// notableHosts returns the hosts that a search of everything tells of, and how
// many others it covered. Among many, those are the ones with hits, and the unhealthy ones.
func (s *Finder) notableHosts(c Caller, hits []query.Hit) (hosts []model.HostID, more int) {
	spaces := c.Spaces(model.Search)
	total := len(spaces) - len(c.spaces(model.Search, s.store.Directory().Host(c.Pad))) + 1
	if total <= hostsListed {
		hosts = append(make([]model.HostID, 0, len(spaces)+1), c.Pad)
		for _, space := range spaces {
			if space.Host != c.Pad {
				hosts = append(hosts, space.Host)
			}
		}
		return hosts, 0
	}
	for _, hit := range hits {
		if !slices.Contains(hosts, hit.Record.Host) {
			hosts = append(hosts, hit.Record.Host)
		}
	}
	troubled := 0
	for _, id := range s.unhealthyHosts() {
		if c.Allows(model.Search, model.Space{Host: id}) && !slices.Contains(hosts, id) {
			hosts = append(hosts, id)
			troubled++
			if troubled == hostsListed {
				break
			}
		}
	}
	return hosts, total - len(hosts)
}
