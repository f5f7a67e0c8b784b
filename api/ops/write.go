package ops

import (
	"context"
	"encoding/base64"
	"strings"

	"inseam/hostsync/write"
	"inseam/query"
	"inseam/storage/model"
)

// Writer changes documents, and audits each change.
type Writer struct{ *core }

// WriteInput is a whole document.
type WriteInput struct {
	Address       string  `json:"address" doc:"Such as notes/ideas/plan.md; missing folders are made"`
	Content       *string `json:"content,omitempty"`
	ContentBase64 *string `json:"contentBase64,omitempty"`
	Mime          string  `json:"mime,omitempty" doc:"Overrides detection"`
	IfMatch       string  `json:"ifMatch,omitempty" doc:"Only if the document still has this etag"`
	IfAbsent      bool    `json:"ifAbsent,omitempty" doc:"Only create"`
}

// WriteResult is a document after a change.
type WriteResult struct {
	Entry Entry `json:"entry"`
	// Moved counts the documents of a folder, whose entry has no etag.
	Moved int `json:"moved,omitempty"`
	// Replaced counts the places where find matched. Changed shows the first that an edit changed.
	Replaced int             `json:"replaced,omitempty"`
	Changed  []write.Excerpt `json:"changed,omitempty"`
	// BrokenLinks has the notes with a link that a move broke, and MoreBroken counts those not listed.
	BrokenLinks []string `json:"brokenLinks,omitempty"`
	MoreBroken  int      `json:"moreBroken,omitempty"`
	// Note says what is not as promised, if anything.
	Note string `json:"note,omitempty"`
}

// Entry describes a document that was changed.
type Entry struct {
	Address string `json:"address"`
	Content string `json:"content,omitempty"`
	ETag    string `json:"etag"`
	Size    int64  `json:"size"`
	Depth   string `json:"depth"`
	Created bool   `json:"created"`
	// Searchable is false where the index is down or behind. It catches up.
	Searchable bool `json:"searchable"`
}

// Write creates or replaces a document.
func (s *Writer) Write(ctx context.Context, c Caller, in WriteInput) (*WriteResult, error) {
	p, err := s.locate(c, "write", model.Write, in.Address)
	if err != nil {
		return nil, err
	}
	content := write.Content{Mime: in.Mime, IfAbsent: in.IfAbsent, Text: in.Content != nil}
	switch {
	case content.Text == (in.ContentBase64 != nil):
		return nil, model.Invalid.Errorf("give exactly one of content and contentBase64")
	case content.Text:
		content.Data = []byte(*in.Content)
	default:
		if content.Data, err = base64.StdEncoding.DecodeString(*in.ContentBase64); err != nil {
			return nil, model.Invalid.Errorf("contentBase64 must be standard base64, with its padding: %w", err)
		}
	}
	return s.change(ctx, target(c, "write", p, in.IfMatch), content)
}

// EditInput is one change to a document.
type EditInput struct {
	Address string  `json:"address"`
	Append  *string `json:"append,omitempty" doc:"Text to add at the end, as it is; creates a missing document"`
	Find    *string `json:"find,omitempty" doc:"Exact text that occurs once, unless all is set"`
	Replace *string `json:"replace,omitempty"`
	All     bool    `json:"all,omitempty" doc:"Replace every occurrence"`
	Restore string  `json:"restore,omitempty" doc:"The etag of an earlier version, from get"`
	IfMatch string  `json:"ifMatch,omitempty" doc:"Only if the document still has this etag"`
}

// Edit appends to a document, replaces a part of it, or restores a version.
func (s *Writer) Edit(ctx context.Context, c Caller, in EditInput) (*WriteResult, error) {
	p, err := s.locate(c, "edit", model.Read|model.Write, in.Address)
	if err != nil {
		return nil, err
	}
	if in.All && in.Find == nil {
		return nil, model.Invalid.Errorf("all goes with find and replace")
	}
	t := target(c, "edit", p, in.IfMatch)
	switch [...]bool{in.Append != nil, in.Find != nil, in.Replace != nil, in.Restore != ""} {
	case [...]bool{true, false, false, false}:
		return s.change(ctx, t, write.Append{Text: *in.Append})
	case [...]bool{false, true, true, false}:
		return s.change(ctx, t, write.Replace{Find: *in.Find, With: *in.Replace, All: in.All})
	case [...]bool{false, false, false, true}:
		return s.change(ctx, t, write.Restore{ETag: in.Restore})
	}
	return nil, model.Invalid.Errorf("give exactly one of: append; find together with replace; restore")
}

// MoveInput is a document or a folder, and its new address.
type MoveInput struct {
	Address string `json:"address"`
	To      string `json:"to" doc:"The new address, on the same host"`
	IfMatch string `json:"ifMatch,omitempty"`
}

// Move renames a document or a folder within its host.
func (s *Writer) Move(ctx context.Context, c Caller, in MoveInput) (*WriteResult, error) {
	if folder, ok := strings.CutSuffix(in.Address, "/"); ok {
		in.Address, in.To = folder, strings.TrimSuffix(in.To, "/")
	}
	from, err := s.locate(c, "move", model.Write, in.Address)
	if err != nil {
		return nil, err
	}
	to, err := s.locate(c, "write", model.Write, in.To)
	switch {
	case err != nil:
		return nil, err
	case to.host.ID != from.host.ID:
		return nil, model.Invalid.Errorf("a move stays within one host; read the document, write it there, and delete it here")
	case to.space() != from.space() && !c.Allows(model.Read, from.space()):
		// In its own folder the agent could read it.
		return nil, notAllowed("read", s.address(from))
	}
	t := target(c, "move", from, in.IfMatch)
	t.Event.MovedTo = to.path
	out, err := s.change(ctx, t, write.Move{To: to.path})
	if err == nil {
		s.addBrokenLinks(ctx, c, query.Move{Host: from.host.ID, From: from.path, To: to.path}, out)
	}
	return out, err
}

// DeleteInput names one document.
type DeleteInput struct {
	Address string `json:"address"`
	IfMatch string `json:"ifMatch,omitempty"`
}

// DeleteResult is the address at which a forward now stands.
type DeleteResult struct {
	Address string `json:"address"`
}

// Delete removes a document from its host.
func (s *Writer) Delete(ctx context.Context, c Caller, in DeleteInput) (*DeleteResult, error) {
	p, err := s.locate(c, "delete", model.Write, in.Address)
	if err != nil {
		return nil, err
	}
	if _, err := s.syncer.Change(ctx, target(c, "delete", p, in.IfMatch), write.Delete{}); err != nil {
		return nil, err
	}
	return &DeleteResult{s.address(p)}, nil
}

func target(c Caller, action string, p place, ifMatch string) write.Target {
	return write.Target{Host: p.host.ID, Path: p.path, By: c.Agent, IfMatch: ifMatch, RemoveFolder: c.removeFolder, Event: new(event(c, action, p))}
}

// change makes a change that leaves a document, and describes that.
func (s *Writer) change(ctx context.Context, t write.Target, op write.Op) (*WriteResult, error) {
	outcome, err := s.syncer.Change(ctx, t, op)
	if err != nil {
		return nil, err
	}
	r := outcome.Record
	directory := s.store.Directory()
	out := &WriteResult{Moved: outcome.Moved, Replaced: outcome.Replaced, Changed: outcome.Changed}
	if outcome.Moved > 0 {
		out.Entry = Entry{Address: directory.Address(t.Host, t.Event.MovedTo), Searchable: outcome.Searchable}
	} else {
		out.Entry = Entry{directory.Address(t.Host, r.Path), r.Content(), r.ETag(), r.ShownSize(), depth(r), outcome.Created, outcome.Searchable}
	}
	if !outcome.Searchable {
		out.Note = "It is saved, but not yet searchable: the index is catching up."
	}
	return out, nil
}
