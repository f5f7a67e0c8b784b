package webdav

import (
	"context"
	"encoding/xml"
	"io"
	"net/http"
	"strings"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	wanted = xml.Header + `<propfind xmlns="DAV:"><prop><resourcetype/><getcontentlength/><getlastmodified/><getetag/>` +
		`<fileid xmlns="http://owncloud.org/ns"/></prop></propfind>`
	// maxAnswer holds a folder of about half a million entries.
	maxAnswer = 256 << 20
	// minPage is the least that a page counts for, so that empty ones end too.
	minPage = 16 << 10
)

// resource is a file or a folder as PROPFIND describes it.
type resource struct {
	source.Entry
	// tag is the ETag as it was sent, if it is one that conditions can use.
	tag string
	// hasID marks Nextcloud and ownCloud, whose shares and history hang on a file's id.
	hasID bool
}

// propfind describes p, and at depth 1 what is in it.
func (h *host) propfind(ctx context.Context, p, depth string) (self resource, children []source.Entry, err error) {
	if err := remote.CheckPath(p); err != nil {
		return self, nil, err
	}
	l := listing{path: p, depth: depth, next: h.url(p), room: maxAnswer, asked: map[string]bool{}}
	if depth == "1" && p != "" {
		l.next += "/"
	}
	for l.next != "" {
		if err := remote.Retry(ctx, func() error { return h.readPage(ctx, &l) }); err != nil {
			return self, nil, err
		}
	}
	self, children, err = arrange(p, l.responses)
	if err == nil && !self.Dir && (p == "" || depth == "1") {
		err = model.Unavailable.Errorf("%s is not a folder", h.url(p))
	}
	return self, children, err
}

// listing is the answer to one PROPFIND, which some servers give in pages.
type listing struct {
	path, depth string
	responses   []response
	// next is the URL of the next page, and asked has those of the earlier ones.
	next  string
	asked map[string]bool
	// room is how many more bytes the pages may have.
	room int64
}

func (h *host) readPage(ctx context.Context, l *listing) error {
	res, err := h.requestURL(ctx, "PROPFIND", l.next, []byte(wanted), "Depth", l.depth, "Content-Type", "application/xml; charset=utf-8")
	if err != nil {
		return err
	}
	defer remote.Discard(res)
	if res.StatusCode != http.StatusMultiStatus && len(l.asked) > 0 {
		return model.Unavailable.Errorf("the server's listing is incomplete: page %d fails with HTTP %d", len(l.asked)+1, res.StatusCode)
	}
	if res.StatusCode != http.StatusMultiStatus {
		return h.whyNot(ctx, l.path, res)
	}
	body := &io.LimitedReader{R: res.Body, N: l.room}
	responses, err := decode(body)
	if err != nil {
		return model.Unavailable.Errorf("the server's listing is incomplete: %w", err)
	}
	l.asked[l.next] = true
	l.responses, l.next, l.room = append(l.responses, responses...), "", min(body.N, l.room-minPage)
	next, err := remote.NextPage(res)
	if next == nil || l.depth == "0" {
		return err
	}
	if l.next = next.String(); l.asked[l.next] || !remote.SameOrigin(next, &h.root) {
		return model.Unavailable.Errorf("the server's listing is incomplete: its next page is an earlier one, or on another server")
	}
	return nil
}

// whyNot explains a failed PROPFIND. p is absent only if a folder above it answers.
func (h *host) whyNot(ctx context.Context, p string, res *http.Response) error {
	challenge := strings.ToLower(strings.Join(res.Header.Values("WWW-Authenticate"), " "))
	switch status := res.StatusCode; {
	case status == http.StatusUnauthorized && challenge != "" && !strings.Contains(challenge, "basic") && !strings.Contains(challenge, "bearer"):
		return model.Forbidden.Errorf("the server offers neither Basic nor Bearer sign-in; an rclone host can do the others")
	case status == http.StatusUnauthorized && h.password == "" && h.token == "":
		return model.Forbidden.Errorf("the server wants a credential; give a user name and the secret %s", remote.Password.Name)
	case p == "" && status == http.StatusNotFound:
		return model.Unavailable.Errorf("the server has no folder %s", h.url(""))
	case p == "" && (status == http.StatusOK || status == http.StatusMethodNotAllowed || status == http.StatusNotImplemented):
		return model.Unavailable.Errorf("%s does not speak WebDAV (HTTP %d); on Nextcloud, the path is /remote.php/dav/files/USER; %s", h.url(""), status, indexHint)
	case p != "" && status == http.StatusNotFound:
		if _, err := h.Stat(ctx, ""); err != nil {
			return err
		}
		return remote.Missing(p)
	case strings.Contains(p, "/") && (status == http.StatusBadRequest || status == http.StatusMethodNotAllowed):
		// How Apache and others answer for a path below a file.
		if parent, err := h.Stat(ctx, source.Parent(p)); model.KindOf(err) == model.NotFound || (err == nil && !parent.Dir) {
			return remote.Missing(p)
		}
	}
	if res.StatusCode == http.StatusMethodNotAllowed {
		return model.Forbidden.Errorf("the server does not list %s (HTTP 405); %s", p, indexHint)
	}
	return remote.Refusal(res)
}

const indexHint = "Apache answers so for a folder with an index.html, unless it has `DirectoryIndex disabled`"
