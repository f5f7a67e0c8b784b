package model

import (
	"fmt"
	"path"
	"strings"
)

// partMark stands between the path of a long text and the name of one of its parts. No
// address has two slashes in a row, so no caller can name a part.
const partMark = MemberMark + "/"

const (
	numberFormat = "%07d-"
	partFormat   = numberFormat + "%d-%d-%d/"
)

// Part is a stretch of a long text that is stored and indexed as a member, so that the
// text is never in memory whole, and an append changes only its last part. Callers see
// the whole.
type Part struct {
	// Number counts from 1, and Line is the line of the whole in which the part starts.
	Number, Line int
	// Header is how many lines of a table's header are repeated before that, and HeaderLine
	// is the first of them in the whole.
	Header, HeaderLine int
}

// Path returns the part's path within a long text. It ends in the text's own name, by
// which the part is then read and masked.
func (p Part) Path(whole string) string {
	return whole + partMark + fmt.Sprintf(partFormat, p.Number, p.Line, p.Header, p.HeaderLine) + path.Base(whole)
}

// Prefix returns how the path of a part of this number starts, whatever its lines.
func (p Part) Prefix(whole string) string {
	return whole + partMark + fmt.Sprintf(numberFormat, p.Number)
}

// LineInWhole returns the line of the whole text that is a line of the part.
func (p Part) LineInWhole(line int) int {
	if line <= p.Header {
		return line + max(p.HeaderLine-1, 0)
	}
	return line - p.Header + max(p.Line-1, 0)
}

// PartAt returns the part that has a path, or the zero Part.
func PartAt(path string) (p Part) {
	if _, name, found := strings.Cut(path, partMark); found {
		_, _ = fmt.Sscanf(name, partFormat, &p.Number, &p.Line, &p.Header, &p.HeaderLine) // Path wrote it.
	}
	return p
}

// IsPart reports whether a path is that of a Part.
func IsPart(path string) bool { return strings.Contains(path, partMark) }

// WholePath returns the path of the long text that a part belongs to. Any other path stays as it is.
func WholePath(path string) string {
	whole, _, _ := strings.Cut(path, partMark)
	return whole
}

// InParts reports whether the document is a long text, whose members are its parts.
func (r *Record) InParts() bool { return r.HasMembers && r.Textual }

// ShowsText reports whether the document has text, of its own or in parts.
func (r *Record) ShowsText() bool { return r.HasText() || r.InParts() }
