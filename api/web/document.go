package web

import (
	"log/slog"
	"net/url"
	"slices"

	"inseam/api/ops"
	"inseam/hostsync/status"
	"inseam/indexer/schema"
	"inseam/storage/model"
)

const (
	documentPath  = "/document"
	versionsShown = 20
)

// documentPages show a document, its bytes and its versions.
type documentPages struct {
	reader *ops.Reader
	viewer *ops.Viewer
	writer *ops.Writer
	finder *ops.Finder
	hosts  *ops.Hosts
	log    *slog.Logger
}

func (s *documentPages) pages() []page {
	return []page{
		{path: documentPath, show: atAddress(s.showDocument), actions: actions{"restore": atAddress(s.restoreVersion)}},
		{path: matchPath, show: atAddress(s.goToMatch)},
		{path: pdfPagePath, show: atAddress(s.showPDFPage)},
		{path: pdfPicturePath, show: atAddress(s.sendPDFPicture)},
		{path: downloadPath, show: atAddress(s.download)},
		{path: comparePath, show: atAddress(s.showComparison)},
	}
}

type documentPage struct {
	// Record has the present state's Details, and Shown those of the state on the page.
	ops.Record
	Shown *ops.Details
	// Version is the earlier state that is shown, if it is not the present one.
	Version     *ops.Version
	VersionList []ops.Version
	Paging      paging

	Source ops.HostInfo
	// Download is empty where the bytes are not at hand, and FirstPage unless it is a PDF too.
	Download, FirstPage string
	Picture             bool
	// Reading is nil for a document without text.
	Reading *reading
	Labels  []label
	Related *related
}

func (s *documentPages) showDocument(v *visit) error {
	in := windowAsked(v)
	// The text comes first, since reading syncs a file that has changed.
	window, windowErr := s.viewer.Window(v.ctx, v.actor, in)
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
	data := documentPage{Record: got.Record}
	if windowErr != nil && (!data.Deleted || in.Version != "") {
		return windowErr
	}
	if data.Source, err = s.hosts.Status(v.person, v.in.ID, hostOf(data.Address)); err != nil {
		return err
	}
	data.listVersions(v, in.Version)
	if data.Deleted && data.Version == nil {
		return v.render("document", data)
	}
	data.Shown, in.Address = window.Details, data.Address
	if atHand(window, data.Source) {
		data.Download = link(downloadPath, "address", data.Address, "version", in.Version)
		if ops.CanDraw(data.Shown.Mime, data.Shown.Size) {
			data.FirstPage = pdfPageLink(pdfPagePath, data.Address, in.Version, 1)
		}
	}
	data.Picture = slices.Contains(pictureTypes, data.Shown.Mime)
	f := window.Fields
	data.Labels = labelsOf(ops.HitFields{From: f.Get(schema.From), Author: f.Get(schema.Author), Tags: f.Values(schema.Tag)}, url.Values{})
	data.Related = s.findRelated(v, data.Address, window)
	if window.HasText {
		data.Reading = newReading(v, window, in, data.FirstPage != "")
	}
	return v.render("document", data)
}

// atHand reports whether a document's original bytes can be had.
func atHand(w *ops.Window, source ops.HostInfo) bool {
	return w.Stored || source.State != string(status.Offline)
}

func windowAsked(v *visit) ops.WindowInput {
	in := ops.WindowInput{Address: v.query.Get("address"), Version: v.query.Get("version"), Q: v.query.Get("q"), Line: v.query.count("line")}
	switch {
	case in.Line > 0 || v.query.Has("at"):
		in.Offset, in.Placing = v.query.count("at"), ops.Within
	case v.query.Has("end"):
		in.Offset, in.Placing = v.query.count("end"), ops.AtEnd
	default:
		in.Offset = v.query.count("start")
	}
	return in
}

func (p *documentPage) listVersions(v *visit, asked string) {
	if i := slices.IndexFunc(p.Versions, func(version ops.Version) bool { return version.ETag == asked }); i >= 0 && asked != p.Present() {
		p.Version = &p.Versions[i]
	}
	p.VersionList, p.Paging = pageOf(v, p.Versions, versionsShown)
}

// Container is the address of the file that the document lies within, or "".
func (p documentPage) Container() string {
	if !p.Membership().IsMember() {
		return ""
	}
	return p.Address[:len(p.Address)-int(p.Membership().Within)]
}

// Members is the address of the folder that has the documents within this one, or "".
func (p documentPage) Members() string {
	if !p.Membership().HasMembers || p.Version != nil || p.Depth == "text" {
		return ""
	}
	return p.Address + model.MemberMark
}

// Present is the document's etag, and "" once it is deleted.
func (p documentPage) Present() string {
	if p.Details == nil {
		return ""
	}
	return p.ETag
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
