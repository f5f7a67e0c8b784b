package source

import (
	"crypto/sha256"
	"encoding/hex"
	"path"
	"slices"
	"strings"
	"unicode/utf8"
)

// A byte b that is not UTF-8 stands as the private-use character escapeBase+b.
const (
	escapeBase  = 0xEF00
	escapeFirst = escapeBase + 0x80
	escapeLast  = escapeBase + 0xFF
)

// Escape turns a host's name or path into valid UTF-8, reversibly. A name that
// holds an escape character itself has that character's bytes escaped.
func Escape(name string) string {
	if utf8.ValidString(name) && !mayHoldEscape(name) {
		return name
	}
	var out strings.Builder
	for len(name) > 0 {
		r, size := utf8.DecodeRuneInString(name)
		if (r == utf8.RuneError && size == 1) || isEscape(r) {
			for i := range size {
				out.WriteRune(escapeBase + rune(name[i]))
			}
		} else {
			out.WriteString(name[:size])
		}
		name = name[size:]
	}
	return out.String()
}

// Unescape undoes Escape.
func Unescape(name string) string {
	if !mayHoldEscape(name) {
		return name
	}
	var out strings.Builder
	for _, r := range name {
		if isEscape(r) {
			out.WriteByte(byte(r - escapeBase))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isEscape(r rune) bool { return escapeFirst <= r && r <= escapeLast }

// mayHoldEscape looks for the byte with which every escape character starts.
func mayHoldEscape(name string) bool { return strings.IndexByte(name, 0xEE) >= 0 }

// Join returns the path of name in the folder dir.
func Join(dir, name string) string {
	if dir == "" {
		return name
	}
	return dir + "/" + name
}

// Parent returns the folder that holds p, which is "" at the top.
func Parent(p string) string {
	return p[:max(strings.LastIndexByte(p, '/'), 0)]
}

const tempPrefix, tempSuffix = ".inseam-", ".tmp"

// TempPath returns where a Writer stages a write of p. It follows from p alone,
// so that Tidy finds it after a crash.
func TempPath(p string) string {
	sum := sha256.Sum256([]byte(path.Base(p)))
	return Join(Parent(p), tempPrefix+hex.EncodeToString(sum[:8])+tempSuffix)
}

// IsTemp reports whether a name or path is one that TempPath gives.
func IsTemp(p string) bool {
	return strings.HasSuffix(p, tempSuffix) && strings.HasPrefix(path.Base(p), tempPrefix)
}

var separators = strings.NewReplacer(`\`, "/", "\x00", "")

// MemberName makes a path of a member's name. It is "" for what macOS adds to an archive.
func MemberName(name string) string {
	name = Escape(separators.Replace(name))
	segments := slices.DeleteFunc(strings.Split(name, "/"), func(s string) bool { return s == "" || s == "." || s == ".." })
	if len(segments) == 0 || segments[0] == "__MACOSX" || strings.HasPrefix(segments[len(segments)-1], "._") {
		return ""
	}
	return strings.Join(segments, "/")
}
