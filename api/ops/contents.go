package ops

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"inseam/indexer/extract"
	"inseam/indexer/extract/archive"
	"inseam/storage"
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
		if count++; count <= first || out.Truncated {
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
	if r.Textual {
		out.Note += " These are the parts of a long text, named by their first lines; give line to read from any line of it."
	}
	if r.Extractor == "" || !strings.HasPrefix(r.Reason, "no-text") {
		out.Note += " " + strings.TrimPrefix(r.Reason, "no-text: ")
	}
	return cmp.Or(err, readErr)
}

// readLineInParts reads, at a line of a long text, from the part that has it.
func (s *Reader) readLineInParts(ctx context.Context, p place, r *model.Record, in ReadInput) (*ReadResult, error) {
	first := 0
	part, err := storage.Look(s.store, func(v *storage.View) (*model.Record, error) {
		var id model.RecordID
		err := v.Members(r.Host, r.Path, func(stamp model.Stamp) bool {
			if line := archive.FirstLine(stamp.Path[len(r.Path)+len(model.MemberMark):]); line > first && line <= in.Line {
				id, first = stamp.ID, line
			}
			return true
		})
		if id == 0 || err != nil {
			return nil, cmp.Or(err, model.Unavailable.Errorf("the parts of %s are being read; try again in a moment", r.Path))
		}
		return v.Record(id)
	})
	if part == nil {
		return nil, cmp.Or(err, s.notFound(p))
	}
	asked := in.Line
	in.Line -= first - 1
	if first > 1 && extract.IsTable(r.Mime) {
		in.Line++ // the header
	}
	out, err := s.part(ctx, p, part, in)
	if err == nil {
		out.Note = fmt.Sprintf("Line %d of the file is line %d of this part.", asked, in.Line)
	}
	return out, err
}

var oneLine = strings.NewReplacer("\n", `\n`, "\r", `\r`, "\t", `\t`)

func memberLine(r *model.Record, nameStart int) string {
	line := fmt.Sprintf("%s\t%d\t%s\t%s", oneLine.Replace(r.Path[nameStart:]), r.ShownSize(), r.Modified.Format(time.DateOnly), oneLine.Replace(r.Title))
	return strings.TrimSuffix(line, "\t") + "\n"
}
