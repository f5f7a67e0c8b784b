package ops

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"inseam/query"
	"inseam/storage/model"
)

// GrepInput is a pattern and where to look for it.
type GrepInput struct {
	Pattern    string   `json:"pattern" doc:"RE2 syntax, matched within each line"`
	Literal    bool     `json:"literal,omitempty" doc:"Take the pattern as plain text"`
	IgnoreCase bool     `json:"ignoreCase,omitempty"`
	Hosts      []string `json:"hosts,omitempty" doc:"Only these host ids"`
	Path       string   `json:"path,omitempty" doc:"As in search"`
	NotPath    string   `json:"notPath,omitempty"`
	Context    int      `json:"context,omitempty" range:"0-20" doc:"Lines before and after each match"`
	FilesOnly  bool     `json:"filesOnly,omitempty" doc:"Only addresses, with counts"`
	Limit      int      `json:"limit,omitempty" range:"1-1000" default:"100"`
	After      string   `json:"after,omitempty"`
}

// GrepResult is a page of matching lines.
type GrepResult struct {
	Matches []Match        `json:"matches"`
	Files   []MatchingFile `json:"files,omitempty"`
	More    bool           `json:"more"`
	Next    string         `json:"next,omitempty"`
	// Skipped has the documents that could not be searched in full.
	Skipped []string `json:"skipped,omitempty"`
	Note    string   `json:"note,omitempty"`
}

// Match is a matching line.
type Match struct {
	Address string   `json:"address"`
	Line    int      `json:"line"`
	Page    int      `json:"page,omitempty"`
	Text    string   `json:"text"`
	Before  []string `json:"before,omitempty"`
	After   []string `json:"after,omitempty"`
	// Raw says that Line counts in what a raw read gives.
	Raw bool `json:"raw,omitempty"`
}

// MatchingFile is a document and its number of matching lines.
type MatchingFile struct {
	Address string `json:"address"`
	Count   int    `json:"count"`
}

const (
	grepCursor = "grep cursor"
	// maxUnread is how many documents without text a result names.
	maxUnread = 5
	// grepFrame is the room in a result for all but its matches.
	grepFrame = 4 << 10
)

// Grep finds matching lines in the text that the caller may read.
func (s *Finder) Grep(ctx context.Context, c Caller, in GrepInput) (*GrepResult, error) {
	named, refused, err := s.namedHosts(c, model.Read, in.Hosts)
	if err != nil {
		return nil, err
	}
	if len(refused) > 0 {
		return nil, notAllowed("grep", fmt.Sprintf("%.80s", refused[0]))
	}
	request := query.GrepRequest{
		Pattern: in.Pattern, Literal: in.Literal, IgnoreCase: in.IgnoreCase, Hosts: named, Path: in.Path, NotPath: in.NotPath,
		Limit: in.Limit, Context: in.Context, FilesOnly: in.FilesOnly, MaxBytes: pageBytes(in.Limit) - grepFrame,
	}
	if in.After != "" {
		after, ok := s.unseal(grepCursor, in.After)
		if !ok {
			return nil, model.Invalid.Errorf("after must be the next of an earlier grep; start again without it")
		}
		request.After = string(after)
	}
	unindexed := s.index.Pending(c.Network)
	found, err := s.query.Grep(ctx, c.Access, request)
	if err != nil {
		return nil, err
	}
	out := &GrepResult{Matches: make([]Match, 0, len(found.Matches)), More: found.More}
	if found.More {
		out.Next = s.seal(grepCursor, []byte(found.Next))
	}
	if len(found.Matches)+len(found.Files) == 0 && len(c.Spaces(model.Read)) == len(c.Folders) {
		out.Note = "Only your padFolder was searched: you may read no host."
	} else if found.NoPath {
		out.Note = noPathNote
	} else {
		out.Note = unsearchedNote(len(found.Unread), unindexed, c.Spaces(model.Read), named)
	}
	directory := s.store.Directory()
	for _, m := range found.Matches {
		if address := directory.Address(m.Record.Host, m.Record.Path); address != "" {
			out.Matches = append(out.Matches, Match{address, m.Line, m.Page, m.Text, m.Before, m.After, m.InSource})
		}
	}
	for _, f := range found.Files {
		if address := directory.Address(f.Record.Host, f.Record.Path); address != "" {
			out.Files = append(out.Files, MatchingFile{address, f.Count})
		}
	}
	for _, r := range slices.Concat(found.Skipped, found.Unread[:min(len(found.Unread), maxUnread)]) {
		out.Skipped = append(out.Skipped, directory.Address(r.Host, r.Path))
	}
	s.auditLookup(c, "grep", place{}, in.Pattern)
	return out, nil
}

// unsearchedNote counts the documents that a grep of some spaces, on the named hosts
// or with nil on all, could not look into.
func unsearchedNote(unread int, unindexed map[model.Space]int, spaces []model.Space, named []model.HostID) string {
	var notes []string
	if unread > 0 {
		notes = append(notes, fmt.Sprintf("Not searched, since their text could not be read: %d documents. `skipped` names the first, and `get` tells why.", unread))
	}
	waiting := 0
	for _, space := range spaces {
		if named == nil || slices.Contains(named, space.Host) {
			waiting += unindexed[space]
		}
	}
	if waiting > 0 {
		notes = append(notes, fmt.Sprintf("Still being indexed, so their matches may be missing: %d documents.", waiting))
	}
	return strings.Join(notes, " ")
}
