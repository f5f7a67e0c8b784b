package webdav

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/charset"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	wanted = xml.Header + `<propfind xmlns="DAV:"><prop><resourcetype/><getcontentlength/><getlastmodified/><getetag/>` +
		`<fileid xmlns="http://owncloud.org/ns"/></prop></propfind>`
	// maxAnswer holds a folder of about half a million entries.
	maxAnswer = 256 << 20
)

// resource is a file or a folder as PROPFIND describes it.
type resource struct {
	source.Entry
	// tag is the ETag as it was sent, if it is one that conditions can use.
	tag string
	// hasID marks Nextcloud and ownCloud, whose shares and history hang on a file's id.
	hasID bool
}

type response struct {
	Href     string `xml:"DAV: href"`
	Status   string `xml:"DAV: status"`
	Propstat []struct {
		Status string `xml:"DAV: status"`
		Type   *struct {
			Collection *struct{} `xml:"collection"`
		} `xml:"prop>resourcetype"`
		Length   string `xml:"prop>getcontentlength"`
		Modified string `xml:"prop>getlastmodified"`
		Tag      string `xml:"prop>getetag"`
		ID       string `xml:"prop>fileid"`
	} `xml:"DAV: propstat"`
}

// propfind describes p, and at depth 1 what is in it.
func (h *host) propfind(ctx context.Context, p, depth string) (self resource, children []source.Entry, err error) {
	target := p
	if depth == "1" && p != "" {
		target += "/"
	}
	res, err := h.request(ctx, "PROPFIND", target, []byte(wanted), "Depth", depth, "Content-Type", "application/xml; charset=utf-8")
	if err != nil {
		return self, nil, err
	}
	defer remote.Discard(res)
	if res.StatusCode != http.StatusMultiStatus {
		return self, nil, h.whyNot(ctx, p, res)
	}
	responses, err := decode(io.LimitReader(res.Body, maxAnswer))
	if err != nil {
		return self, nil, model.Unavailable.Errorf("the server's listing is incomplete: %w", err)
	}
	self, children, err = arrange(p, responses)
	if err == nil && !self.Dir && (p == "" || depth == "1") {
		err = model.Unavailable.Errorf("%s is not a folder", h.url(p))
	}
	return self, children, err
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
		return model.Unavailable.Errorf("%s does not speak WebDAV (HTTP %d); on Nextcloud, the path is /remote.php/dav/files/USER", h.url(""), status)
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
	return remote.Refusal(res)
}

func decode(body io.Reader) ([]response, error) {
	var answer struct {
		XMLName   xml.Name   `xml:"DAV: multistatus"`
		Responses []response `xml:"DAV: response"`
	}
	buffered := bufio.NewReader(body)
	decoder := xml.NewDecoder(buffered)
	decoder.CharsetReader = charset.NewReaderLabel
	if err := decoder.Decode(&answer); err != nil {
		return nil, err
	}
	// A server that fails in mid-listing may close the XML and then append its error.
	if rest, _ := buffered.Peek(80); len(bytes.TrimSpace(rest)) > 0 {
		return nil, fmt.Errorf("it ends in %q", rest)
	}
	return answer.Responses, nil
}

// arrange tells p's own response from its children's. It goes by their places
// among each other, since behind a proxy they all have another prefix than we asked for.
func arrange(p string, responses []response) (self resource, children []source.Entry, err error) {
	if len(responses) == 0 {
		return self, nil, model.Unavailable.Errorf("the server's listing is empty")
	}
	for i := range responses {
		responses[i].Href = hrefPath(responses[i].Href)
	}
	own := slices.MinFunc(responses, func(a, b response) int { return cmp.Compare(len(a.Href), len(b.Href)) })
	self, ok := own.describe(p)
	if !ok {
		return self, nil, model.Unavailable.Errorf("the server does not describe %q", own.Href)
	}
	seen := map[string]bool{own.Href: true}
	for _, r := range responses {
		if strings.Contains(r.Status, " 507") { // how a server says that it cut the list (RFC 6578)
			return self, nil, model.Unavailable.Errorf("the server lists only a part of %q", path.Base(r.Href))
		}
		if seen[r.Href] || strings.Contains(r.Status, " 404") {
			continue
		}
		seen[r.Href] = true
		name, below := strings.CutPrefix(r.Href, own.Href+"/")
		child, ok := r.describe(source.Join(p, source.Escape(name)))
		if below && ok && remote.IsSegment(name) {
			children = append(children, child.Entry)
		} else {
			err = model.Unavailable.Errorf("the server's listing is incomplete at %q", path.Base(r.Href))
		}
	}
	return self, children, err
}

// hrefPath decodes an href, which may be a whole URL, and which not every
// server escapes enough for url.Parse.
func hrefPath(href string) string {
	href = strings.Trim(href, "\r\n\t ")
	if _, rest, whole := strings.Cut(href, "://"); whole && !strings.HasPrefix(href, "/") {
		_, href, _ = strings.Cut(rest, "/")
		href = "/" + href
	}
	if decoded, err := url.PathUnescape(href); err == nil {
		href = decoded
	}
	return strings.TrimRight(href, "/")
}

func (r response) describe(p string) (res resource, ok bool) {
	res.Entry = source.Entry{Path: p, Size: -1, Skip: remote.SkipReason(p)}
	var tag string
	for _, props := range r.Propstat {
		if !strings.Contains(props.Status, " 200") {
			if props.Type != nil && !strings.Contains(props.Status, " 404") {
				return res, false // a folder that passed for a file would lose all that is in it
			}
			continue
		}
		ok = true
		res.Dir = res.Dir || props.Type != nil && props.Type.Collection != nil
		res.hasID = res.hasID || props.ID != ""
		tag = cmp.Or(strings.TrimSpace(props.Tag), tag)
		if size, err := strconv.ParseInt(strings.TrimSpace(props.Length), 10, 64); err == nil && size >= 0 {
			res.Size = size
		}
		if modified, err := http.ParseTime(strings.TrimSpace(props.Modified)); err == nil {
			res.Modified = modified
		}
	}
	if strings.HasPrefix(tag, `"`) {
		res.tag = tag
	}
	// Apache's tag is weak for a second after a change, and then the same but strong.
	if !res.Dir {
		res.Version = cmp.Or(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`), fmt.Sprintf("%x-%x", res.Size, res.Modified.Unix()))
	}
	return res, ok
}
