package ops

import (
	"context"
	"fmt"

	"inseam/query"
	"inseam/storage/model"
)

// GrepInput is a pattern and where to look for it.
type GrepInput struct {
	Pattern    string   `json:"pattern" doc:"RE2 syntax, matched within each line"`
	Literal    bool     `json:"literal,omitempty" doc:"Take the pattern as plain text"`
	IgnoreCase bool     `json:"ignoreCase,omitempty"`
	Hosts      []string `json:"hosts,omitempty" doc:"Only these host ids"`
	Path       string   `json:"path,omitempty" doc:"Glob on the whole path after the host id, such as **/*.go"`
	Limit      int      `json:"limit,omitempty" range:"1-1000" default:"100"`
	After      string   `json:"after,omitempty"`
}

// GrepResult is a page of matching lines.
type GrepResult struct {
	Matches []Match `json:"matches"`
	More    bool    `json:"more"`
	Next    string  `json:"next,omitempty"`
	// Skipped has the documents that could not be searched in full.
	Skipped []string `json:"skipped,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// Match is a matching line.
type Match struct {
	Address string `json:"address"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	// Raw says that Line counts in what a raw read gives.
	Raw bool `json:"raw,omitempty"`
}

const grepCursor = "grep cursor"

// Grep finds matching lines in the text that the caller may read.
func (s *Finder) Grep(ctx context.Context, c Caller, in GrepInput) (*GrepResult, error) {
	named, refused, err := s.namedHosts(c, model.Read, in.Hosts)
	if err != nil {
		return nil, err
	}
	if len(refused) > 0 {
		return nil, notAllowed("grep", fmt.Sprintf("%.80s", refused[0]))
	}
	request := query.GrepRequest{Pattern: in.Pattern, Literal: in.Literal, IgnoreCase: in.IgnoreCase, Hosts: named, Path: in.Path, Limit: in.Limit}
	if in.After != "" {
		after, ok := s.unseal(grepCursor, in.After)
		if !ok {
			return nil, model.Invalid.Errorf("after must be the next of an earlier grep; start again without it")
		}
		request.After = string(after)
	}
	found, err := s.query.Grep(ctx, c.Access, request)
	if err != nil {
		return nil, err
	}
	out := &GrepResult{Matches: make([]Match, 0, len(found.Matches)), More: found.More}
	if found.More {
		out.Next = s.seal(grepCursor, []byte(found.Next))
	}
	if len(found.Matches) == 0 && len(c.Spaces(model.Read)) == len(c.Folders) {
		out.Note = "Only your padFolder was searched: you may read no host."
	} else if found.NoPath {
		out.Note = noPathNote
	}
	directory := s.store.Directory()
	for _, m := range found.Matches {
		if address := directory.Address(m.Record.Host, m.Record.Path); address != "" {
			out.Matches = append(out.Matches, Match{address, m.Line, m.Text, m.InSource})
		}
	}
	for _, r := range found.Skipped {
		out.Skipped = append(out.Skipped, directory.Address(r.Host, r.Path))
	}
	s.auditLookup(c, "grep", place{}, in.Pattern)
	return out, nil
}
