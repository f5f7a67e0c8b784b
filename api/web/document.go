package web

import (
	"cmp"
	"html/template"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	"inseam/api/ops"
	"inseam/storage/model"
)

const (
	documentPath  = "/document"
	versionsShown = 20
)

// documentPages show a document, its bytes and its versions.
type documentPages struct {
	reader *ops.Reader
	writer *ops.Writer
	log    *slog.Logger
}

func (s *documentPages) pages() []page {
	return []page{
		{path: documentPath, show: atAddress(s.showDocument), actions: actions{"restore": atAddress(s.restoreVersion)}},
		{path: downloadPath, show: atAddress(s.download)},
		{path: comparePath, show: atAddress(s.showComparison)},
	}
}

type documentPage struct {
	ops.Record
	// Version is the earlier state that is shown, if it is not the present one.
	Version     *ops.Version
	VersionList []shownVersion
	Paging      paging
	Download    string

	// Window is nil for a document without text.
	Window         *ops.Window
	Lines          []shownLine
	LastLine       int
	Earlier, Later string
	Q              string
	Prose, Picture bool
}

type shownVersion struct {
	ops.Version
	// Successor is the etag that replaced it, and "" after a delete.
	Successor string
}

type shownLine struct {
	Number int
	Text   template.HTML
	// Section names the page, slide or sheet that starts here.
	Section string
	// The Focus is the line that was asked for. It is the Anchor unless a mark in it is.
	Focus, Anchor bool
	Heading       bool
}

func (s *documentPages) showDocument(v *visit) error {
	in := windowAsked(v)
	// The text comes first, since reading syncs a file that has changed.
	window, windowErr := s.reader.Window(v.ctx, v.actor, in)
	got, err := s.reader.Get(v.ctx, v.actor, ops.GetInput{Address: in.Address})
	if err != nil {
		return err
	}
	if got.Record.MovedTo != "" {
		end, err := s.reader.Get(v.ctx, v.actor, ops.GetInput{Address: in.Address, Follow: true})
		if err == nil && end.Record.ID == got.Record.ID && !end.Record.Deleted {
			return v.redirect(v.with("address", end.Record.Address))
		}
	}
	data := documentPage{Record: got.Record, Q: in.Q, Download: link(downloadPath, "address", got.Record.Address, "version", in.Version)}
	if windowErr != nil && (!data.Deleted || in.Version != "") {
		return windowErr
	}
	data.listVersions(v, in.Version)
	data.Picture = data.Details != nil && data.Version == nil && slices.Contains(pictureTypes, data.Mime)
	data.Prose = data.Details == nil || isProse(data.Mime)
	if window != nil && windowErr == nil {
		data.showText(window, in)
	}
	return v.render("document", data)
}

func windowAsked(v *visit) ops.WindowInput {
	in := ops.WindowInput{Address: v.query.Get("address"), Version: v.query.Get("version"), Q: v.query.Get("q"), Line: v.query.count("line")}
	switch {
	case in.Line > 0 || v.query.Get("at") != "":
		in.Offset, in.Placing = v.query.count("at"), ops.Within
	case v.query.Get("end") != "":
		in.Offset, in.Placing = v.query.count("end"), ops.AtEnd
	default:
		in.Offset = v.query.count("start")
	}
	return in
}

// isProse tells sentences from code and tables, which want letters of one width.
func isProse(mime string) bool {
	return !strings.Contains(mime, "sheet") && slices.ContainsFunc(
		[]string{"text/markdown", "text/html", "message/", "application/pdf", "application/vnd.", "application/msword", "application/epub", "application/rtf"},
		func(start string) bool { return strings.HasPrefix(mime, start) })
}

func (p *documentPage) listVersions(v *visit, asked string) {
	successor := ""
	if p.Details != nil {
		successor = p.ETag
	}
	if asked == successor {
		asked = ""
	}
	for _, version := range p.Versions {
		if version.ETag == asked && p.Version == nil {
			p.Version = &version
		}
		p.VersionList, successor = append(p.VersionList, shownVersion{version, successor}), version.ETag
	}
	p.VersionList, p.Paging = pageOf(v, p.VersionList, versionsShown)
}

func (p *documentPage) showText(w *ops.Window, in ops.WindowInput) {
	p.Window = w
	beside := func(name string, offset int) string {
		return link(documentPath, "address", p.Address, "version", in.Version, "q", in.Q, name, strconv.Itoa(offset))
	}
	if w.Start > 0 {
		p.Earlier = beside("end", w.Start) + "#end"
	}
	if end := w.Start + len(w.Text); end < w.Size {
		p.Later = beside("start", end)
	}
	marks, sections, from, focus := w.Marks, w.Sections, 0, -1
	if in.Placing == ops.Within {
		focus = min(w.Focus-w.Start, len(w.Text)-1)
	}
	for text := range strings.Lines(w.Text) {
		line, hit := shownLine{Number: w.FirstLine + len(p.Lines), Focus: from <= focus && focus < from+len(text)}, -1
		if line.Focus {
			hit = focus
		}
		for ; len(sections) > 0 && sections[0].Offset < w.Start+from+len(text); sections = sections[1:] {
			if line.Section = sections[0].Name; sections[0].Page > 0 {
				line.Section = cmp.Or(line.Section, "Page "+strconv.Itoa(sections[0].Page))
			}
		}
		line.Text, marks = marked(w.Text, from, from+len(strings.TrimRight(text, "\r\n")), marks, hit)
		line.Heading = p.Prose && headingSigns.MatchString(text)
		line.Anchor = line.Focus && !strings.Contains(string(line.Text), `<mark id=`)
		p.Lines, p.LastLine, from = append(p.Lines, line), line.Number, from+len(text)
	}
}

func (s *documentPages) restoreVersion(v *visit) error {
	if v.form.Get("version") == "" {
		return model.Invalid.Errorf("choose a version to restore")
	}
	changed, err := s.writer.Edit(v.ctx, v.actor, ops.EditInput{Address: v.query.Get("address"), Restore: v.form.Get("version"), IfMatch: v.form.Get("present")})
	if err != nil {
		return err
	}
	return v.done(ops.DocumentLink(changed.Entry.Address), "Restored. Anything that it replaced is kept as a version.")
}
