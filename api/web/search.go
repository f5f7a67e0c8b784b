package web

import (
	"net/url"
	"slices"
	"strings"

	"inseam/api/ops"
	"inseam/hostsync/status"
	"inseam/oauth/grant"
	"inseam/query"
	"inseam/storage/model"
)

const (
	searchPath  = "/search"
	homePath    = searchPath
	hitsPerPage = 10
)

// searchPages are the start page and its results.
type searchPages struct {
	store  Store
	grants *grant.Grants
	finder *ops.Finder
	hosts  *ops.Hosts
}

func (s *searchPages) pages() []page {
	return []page{{path: searchPath, tab: "Search", show: inNetwork(s.showSearch)}}
}

type searchPage struct {
	Asked   url.Values
	Choices []choiceGroup
	// Filtered says that one of the other filters is set, and Narrowed that any is.
	Filtered, Narrowed bool
	Hosts              []string

	// Result is nil while nothing is asked, or where the search was refused.
	Result  *ops.SearchResult
	Refusal string
	Hits    []shownHit
	// Lacking are the hosts of which not everything current was searched.
	Lacking []ops.HostInfo
	// Unknown are the hosts that were asked for and are not here.
	Unknown []string
	Paging  paging

	Start *firstSteps
}

// firstSteps tells how far a person is from an agent's first answer.
type firstSteps struct {
	Hosts, Documents   int64
	Syncing, Connected bool
}

func (s *searchPages) showSearch(v *visit) (err error) {
	data := searchPage{Asked: v.query.Values, Choices: choiceGroups}
	for _, h := range s.store.Directory().Hosts(v.in.ID) {
		if h.ID == v.actor.Pad || v.actor.Allows(model.Search, model.Space{Host: h.ID}) {
			data.Hosts = append(data.Hosts, h.Name)
		}
	}
	in := searchAsked(v)
	data.Filtered = v.query.Get("host")+in.Path+in.Exclude+v.query.Get("after")+in.ModifiedBefore != ""
	data.Narrowed = data.Filtered || v.query.Get("type")+v.query.Get("within") != ""
	if strings.TrimSpace(in.Q) == "" && in.Sort == "" && data.Narrowed {
		in.Sort = "newest"
	}
	if strings.TrimSpace(in.Q) == "" && in.Sort == "" {
		if data.Start, err = s.firstSteps(v); err != nil {
			return err
		}
	} else if data.Result, err = s.searchTyped(v, &in, data.Hosts); err != nil {
		data.Refusal = v.excuse(err)
	} else {
		s.describe(v, &data, in)
	}
	return v.render("search", data)
}

// searchTyped takes a last word that no document has for one that is still being
// typed, and leaves the query that it used in in.
func (s *searchPages) searchTyped(v *visit, in *ops.SearchInput, hosts []string) (found *ops.SearchResult, err error) {
	for _, reading := range pathReadings(*in, hosts) {
		*in = reading
		if found, err = s.finder.Search(v.ctx, v.actor, *in); err != nil {
			return nil, err
		}
		if !found.NoPath {
			break
		}
	}
	if !slices.ContainsFunc(found.Unmatched, func(u ops.Unmatched) bool { return strings.HasSuffix(in.Q, u.Word) }) {
		return found, nil
	}
	begun := *in
	begun.Q += "*"
	if completed, err := s.finder.Search(v.ctx, v.actor, begun); err == nil && len(completed.Unmatched) < len(found.Unmatched) {
		found, *in = completed, begun
	}
	return found, nil
}

func (s *searchPages) describe(v *visit, p *searchPage, in ops.SearchInput) {
	offline := map[string]bool{}
	for _, h := range p.Result.Hosts {
		if h.Searched && h.Reason == "" && h.Coverage == 1 {
			continue
		}
		if info, err := s.hosts.Status(v.person, v.in.ID, h.ID); err == nil {
			p.Lacking, offline[h.ID] = append(p.Lacking, info), info.State == string(status.Offline)
		} else {
			p.Unknown = append(p.Unknown, h.ID)
		}
	}
	words := in.Q
	for _, applied := range p.Result.Filters {
		words = strings.TrimSpace(strings.Replace(words, applied, "", 1))
	}
	for _, u := range p.Result.Unmatched {
		words += " " + u.DidYouMean
	}
	hits := p.Result.Hits
	p.Paging = v.paging(in.Offset, hitsPerPage, len(hits) > hitsPerPage && in.Offset+hitsPerPage <= query.MaxOffset)
	for _, hit := range hits[:min(len(hits), hitsPerPage)] {
		shown := showHit(hit, words, offline[hit.Host])
		shown.Labels = labelsOf(hit.Meta.HitFields, p.Asked)
		p.Hits = append(p.Hits, shown)
	}
}

func (s *searchPages) firstSteps(v *visit) (*firstSteps, error) {
	hosts, err := s.hosts.List(v.ctx, v.actor, ops.HostsInput{})
	if err != nil {
		return nil, err
	}
	steps := new(firstSteps)
	for _, h := range hosts.Hosts {
		steps.Documents += h.Items
		if h.Kind != model.Pad || h.Items > 0 {
			steps.Hosts++
		}
		steps.Syncing = steps.Syncing || h.State == string(status.Syncing)
	}
	grants, err := s.grants.List(v.person.ID)
	steps.Connected = slices.ContainsFunc(grants, func(g grant.Grant) bool { return g.Link == nil && !g.Used.IsZero() })
	return steps, err
}
