package ops

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"inseam/storage/model"
)

// membersListed is the default size of a file's list of members, in bytes.
const membersListed = 4 << 10

// readMembers lists the documents within a file, one on each line. Lines and offsets
// both count members, so that no page depends on those before it.
func (s *Reader) readMembers(r *model.Record, in ReadInput, out *ReadResult) error {
	if in.byPart() {
		return model.Invalid.Errorf("this file has members, and no pages or sections; read it without them for the list")
	}
	v := s.store.View()
	defer v.Close()
	first, room := max(in.Offset, in.Line-1), cmp.Or(in.MaxBytes, membersListed)
	var text strings.Builder
	var count int
	var readErr error
	err := v.Members(r.Host, r.Path, func(stamp model.Stamp) bool {
		if model.IsPart(stamp.Path) {
			return true
		}
		count++
		if count <= first || out.Truncated {
			return true
		}
		var member *model.Record
		if member, readErr = v.Record(stamp.ID); member == nil {
			return readErr == nil
		}
		line := memberLine(member, len(r.Path)+len(model.MemberMark))
		if text.Len() > 0 && (text.Len()+len(line) > room || in.Lines != 0 && count > first+in.Lines) {
			out.Truncated, out.Next = true, count-1
		} else {
			text.WriteString(line)
		}
		return true
	})
	out.extracted, out.Text, out.Line = true, new(text.String()), first+1
	out.Note = fmt.Sprintf("%d members, each a document at %s%sNAME. A line has a name, size, date and title.", count, out.Address, model.MemberMark)
	if r.Extractor == "" || !strings.HasPrefix(r.Reason, "no-text") {
		out.Note += " " + strings.TrimPrefix(r.Reason, "no-text: ")
	}
	return cmp.Or(err, readErr)
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

func memberLine(r *model.Record, nameStart int) string {
	line := fmt.Sprintf("%s\t%d\t%s\t%s", oneLine.Replace(r.Path[nameStart:]), r.ShownSize(), r.Modified.Format(time.DateOnly), oneLine.Replace(r.Title))
	return strings.TrimSuffix(line, "\t") + "\n"
}
