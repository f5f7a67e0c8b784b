package web

import (
	"html/template"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"inseam/api/ops"
	"inseam/api/web/markup"
	"inseam/indexer/outline"
	"inseam/oauth/grant"
	"inseam/query"
	"inseam/storage"
	"inseam/storage/model"
)

const (
	searchPath  = "/search"
	homePath    = searchPath
	hitsPerPage = 10
)

// searchPages are the start page and its results.
type searchPages struct {
	store  *storage.Store
	grants *grant.Grants
	finder *ops.Finder
	hosts  *ops.Hosts
}

func (s *searchPages) pages() []page {
	return []page{
		{path: searchPath, tab: "Search", show: inNetwork(s.showSearch)},
	}
}

type searchPage struct {
	Asked url.Values
	// Filtered says that a filter is set.
	Filtered bool
	Hosts    []string

	// Result is nil while nothing is asked, or where the search was refused.
	Result  *ops.SearchResult
	Refusal string
	Hits    []shownHit
	// Lacking are the hosts of which not everything current was searched.
	Lacking []ops.SearchedHost
	Paging  paging

	Start *firstSteps
}

type shownHit struct {
	ops.Hit
	Link   string
	Marked template.HTML
}

// firstSteps tells how far a person is from an agent's first answer.
type firstSteps struct {
	Hosts, Documents   int64
	Syncing, Connected bool
}

func (s *searchPages) showSearch(v *visit) (err error) {
	data := searchPage{Asked: v.r.URL.Query()}
	for _, h := range s.store.Directory().Hosts(v.in.ID) {
		if h.ID == v.actor.Pad || v.actor.Allows(model.Search, model.Space{Host: h.ID}) {
			data.Hosts = append(data.Hosts, h.Name)
		}
	}
	in := ops.SearchInput{
		Q: v.query.Get("q"), TopK: hitsPerPage + 1, Offset: v.query.count("from"), Hosts: strings.Fields(v.query.Get("host")),
		Path: strings.TrimSpace(v.query.Get("path")), Exclude: v.query.Get("without"), ModifiedAfter: v.query.Get("after"), ModifiedBefore: v.query.Get("before"),
	}
	data.Filtered = v.query.Get("host")+in.Path+in.Exclude+in.ModifiedAfter+in.ModifiedBefore != ""
	if strings.TrimSpace(in.Q) == "" {
		if data.Start, err = s.firstSteps(v); err != nil {
			return err
		}
	} else if data.Result, err = s.searchTyped(v, &in); err != nil {
		data.Refusal = v.excuse(err)
	} else {
		data.describe(v, in)
	}
	return v.render("search", data)
}

// searchTyped takes a last word that no document has for one that is still being
// typed, and leaves the query that it used in in.
func (s *searchPages) searchTyped(v *visit, in *ops.SearchInput) (*ops.SearchResult, error) {
	found, err := s.finder.Search(v.ctx, v.actor, *in)
	if err != nil || !slices.ContainsFunc(found.Unmatched, func(u ops.Unmatched) bool { return strings.HasSuffix(in.Q, u.Word) }) {
		return found, err
	}
	begun := *in
	begun.Q += "*"
	if completed, err := s.finder.Search(v.ctx, v.actor, begun); err == nil && len(completed.Unmatched) < len(found.Unmatched) {
		found, *in = completed, begun
	}
	return found, nil
}

func (p *searchPage) describe(v *visit, in ops.SearchInput) {
	words := in.Q
	for _, u := range p.Result.Unmatched {
		words += " " + u.DidYouMean
	}
	hits := p.Result.Hits
	p.Paging = v.paging(in.Offset, hitsPerPage, len(hits) > hitsPerPage && in.Offset+hitsPerPage <= query.MaxOffset)
	for _, hit := range hits[:min(len(hits), hitsPerPage)] {
		shown := shownHit{Hit: hit, Link: ops.DocumentLink(hit.Address)}
		if outline.SyntaxOf(hit.Meta.Mime).Prose() {
			// Spaces keep the marks in place.
			hit.Snippet = headingSigns.ReplaceAllStringFunc(hit.Snippet, func(signs string) string { return strings.Repeat(" ", len(signs)) })
		}
		shown.Marked = markup.Marked(hit.Snippet, hit.Marks)
		if len(hit.Marks) > 0 {
			shown.Link = link(documentPath, "address", hit.Address, "at", strconv.Itoa(hit.Offset+hit.Marks[0].Start), "q", words) + "#hit"
		}
		p.Hits = append(p.Hits, shown)
	}
	for _, h := range p.Result.Hosts {
		if h.Reason != "" || h.Coverage < 1 {
			p.Lacking = append(p.Lacking, h)
		}
	}
}

func (s *searchPages) firstSteps(v *visit) (*firstSteps, error) {
	hosts, err := s.hosts.List(v.ctx, v.actor, ops.HostsInput{})
	if err != nil {
		return nil, err
	}
	steps := new(firstSteps)
	for _, h := range hosts.Hosts {
		if steps.Documents += h.Items; h.Kind != model.Pad || h.Items > 0 {
			steps.Hosts++
		}
		steps.Syncing = steps.Syncing || h.State == "syncing"
	}
	grants, err := s.grants.List(v.person.ID)
	steps.Connected = slices.ContainsFunc(grants, func(g grant.Grant) bool { return g.Link == nil && !g.Used.IsZero() })
	return steps, err
}
