// Package embedded looks for secrets in all of a document's bytes: in the files that
// it carries, and in the parts that are not read as its text, such as a link's target
// or a tracked deletion. It tells only whether there are any.
package embedded

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/base64"
	"io"
	"path"
	"regexp"

	"github.com/gabriel-vasile/mimetype"

	"inseam/indexer/extract"
	"inseam/indexer/extract/secret"
)

const (
	// MaxSize bounds a document, and what is unpacked of it at one time.
	MaxSize = 64 << 20
	// maxUnpacked bounds all that is unpacked of one document.
	maxUnpacked = 512 << 20
	maxDepth    = 6
)

// MayHoldSecret reports whether a document has a secret, a file that isCredential,
// or a part that cannot be looked into.
func MayHoldSecret(data []byte, isCredential func(name string, data []byte) bool) bool {
	s := search{isCredential: isCredential, left: maxUnpacked}
	return s.file("", data)
}

type search struct {
	isCredential func(name string, data []byte) bool
	// left is how much more may be unpacked, and held how much of that is in memory.
	left, held, depth int
}

func (s *search) file(name string, data []byte) bool {
	s.depth++
	defer func() { s.depth-- }()
	if s.depth > maxDepth || name != "" && s.isCredential(name, data) {
		return true
	}
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return s.members(data)
	}
	syntax := secret.SyntaxOf(name)
	if path.Ext(name) == ".xml" {
		syntax = secret.Prose // A part of a document, with its text in it.
	}
	if len(secret.Find(data, syntax)) > 0 || secret.InWideText(data, syntax) {
		return true
	}
	switch mime := mimetype.Detect(data); {
	case mime.Is("application/pdf"):
		return s.streams(data)
	case mime.Is("text/rtf"):
		return bytes.Contains(data, []byte(`\objdata`))
	case extract.IsPacked(mime.String()):
		return true
	}
	return s.attachments(data)
}

// unpacked examines what r gives. Of a damaged part, that is as much as anyone gets.
func (s *search) unpacked(name string, r io.Reader) bool {
	room := min(s.left, MaxSize-s.held)
	data, _ := io.ReadAll(io.LimitReader(r, int64(room)+1))
	s.left -= len(data)
	s.held += len(data)
	defer func() { s.held -= len(data) }()
	return len(data) > room || s.file(name, data)
}

func (s *search) members(data []byte) bool {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return true
	}
	for _, member := range archive.File {
		r, err := member.Open()
		if err != nil || s.unpacked(member.Name, r) {
			return true
		}
	}
	return false
}

// streams examines those of a PDF that are deflated. The others were seen as they are.
func (s *search) streams(data []byte) bool {
	for {
		var found bool
		if _, data, found = bytes.Cut(data, []byte("stream")); !found {
			return false
		}
		stream := bytes.NewReader(bytes.TrimLeft(data, "\r\n"))
		if r, err := zlib.NewReader(stream); err == nil {
			if s.unpacked("", r) {
				return true
			}
			data = data[len(data)-stream.Len():]
		}
	}
}

var (
	transferEncoding = []byte("content-transfer-encoding:")
	fileName         = regexp.MustCompile(`(?i)name="?([^";\r\n]+)`)
)

// attachments examines the parts of a mail, or of a mailbox, that are in base64.
func (s *search) attachments(data []byte) bool {
	// A part's header lines are one paragraph, and its body starts after that.
	start, at, encoded := 0, 0, false
	for line := range bytes.Lines(data) {
		at += len(line)
		if n := len(transferEncoding); len(line) > n && bytes.EqualFold(line[:n], transferEncoding) {
			encoded = bytes.EqualFold(bytes.TrimSpace(line[n:]), []byte("base64"))
		}
		if len(bytes.TrimSpace(line)) > 0 {
			continue
		}
		if encoded {
			var name string
			if m := fileName.FindSubmatch(data[start:at]); m != nil {
				name = string(m[1])
			}
			if s.unpacked(name, base64.NewDecoder(base64.StdEncoding, bytes.NewReader(encodedPrefix(data[at:])))) {
				return true
			}
		}
		start, encoded = at, false
	}
	return false
}

// encodedPrefix returns the lines of base64 that body starts with.
func encodedPrefix(body []byte) []byte {
	if end := bytes.IndexAny(body, "-: "); end >= 0 {
		return body[:bytes.LastIndexByte(body[:end], '\n')+1]
	}
	return body
}
