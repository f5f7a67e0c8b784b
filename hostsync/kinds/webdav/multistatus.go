package webdav

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html/charset"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// response is what a multistatus says of one file or folder.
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
	// slash says that Href ended in one, as a folder's should.
	slash bool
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
		responses[i].slash = strings.HasSuffix(strings.TrimSpace(responses[i].Href), "/")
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
		if !ok && r.denied() {
			// Reading it will fail, and so show it as unread. What may be a folder is
			// listed as one, which keeps the documents below it.
			child.Dir, child.Version, ok = r.slash || path.Ext(name) == "", "denied", true
		}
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

// denied reports whether the server withholds an entry's description from this user.
func (r response) denied() bool {
	statuses := r.Status
	for _, props := range r.Propstat {
		statuses += props.Status
	}
	return strings.Contains(statuses, " 403") || strings.Contains(statuses, " 401")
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
		// With neither a tag nor a time, the file is read again each hour.
		modified := cmp.Or(res.Modified, time.Now().Truncate(time.Hour))
		res.Version = cmp.Or(strings.Trim(strings.TrimPrefix(tag, "W/"), `"`), fmt.Sprintf("%x-%x", res.Size, modified.Unix()))
	}
	return res, ok
}
