package device

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/indexer/extract/archive"
	"inseam/indexer/extract/spool"
	"inseam/storage/model"
)

// A verdict says what an archive holds that must stay on the device.
type verdict struct {
	// withheld says that it has a skipped member, or may have one past a fault.
	withheld bool
	// byRule says that a pattern or an ignore file outside it names a member.
	byRule bool
}

// sifter is one walk of an archive, and of those within it, that leaves out the
// members which the server would skip.
type sifter struct {
	verdict
	rules    exclude.Members
	unpacker extract.Unpacker
	spoolDir string
	// failure is an error of this machine's. Any other is the archive's own fault.
	failure error
}

// sift judges an archive of this type. Unless out is nil, it gets the members that may be sent.
func sift(ctx context.Context, f opened, mime, spoolDir string, out io.Writer) (verdict, error) {
	s := &sifter{rules: f.rules.Members(f.path, 0), spoolDir: spoolDir}
	s.unpacker = extract.Unpacker{Allowance: archive.AllowanceFor(f.info.Size()), OnDisk: s.onDisk}
	err := s.archive(ctx, f.path, mime, f.File, nil, out)
	return s.verdict, cmp.Or(s.failure, ctx.Err(), err)
}

// archive walks one archive. packed has the rules of the ignore files in those around it.
func (s *sifter) archive(ctx context.Context, holder, mime string, content io.Reader, packed []exclude.Members, out io.Writer) error {
	var members *extract.MemberWriter
	if out != nil {
		members = extract.NewMemberWriter(out, s.unpacker.Allowance)
	}
	fault := s.walk(ctx, holder, mime, content, packed, members)
	if errors.Is(fault, extract.ErrWorker) {
		s.failure = fault
	}
	s.withheld = s.withheld || fault != nil
	if members == nil {
		return nil
	}
	return members.End(fault)
}

func (s *sifter) walk(ctx context.Context, holder, mime string, content io.Reader, packed []exclude.Members, out *extract.MemberWriter) error {
	if len(packed) == extract.MaxDepth {
		return extract.ErrTooDeep
	}
	file, release, err := s.onDisk(content)
	if err != nil {
		return err
	}
	defer release()
	each := func(u extract.Unpacker, visit func(string, archive.Member) error) error {
		if _, err := file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		return u.Walk(ctx, path.Base(holder), mime, file, func(m archive.Member) error {
			if m.Name = source.MemberName(m.Name); m.Name == "" || ctx.Err() != nil {
				return ctx.Err()
			}
			return visit(holder+model.MemberMark+m.Name, m)
		})
	}
	// An ignore file may come after what it hides. The second walk meets any other fault again.
	var own exclude.PackedIgnoreFiles
	var unread error
	_ = each(extract.Unpacker{Allowance: new(*s.unpacker.Allowance), OnDisk: s.onDisk}, func(p string, m archive.Member) error {
		if err := own.Add(p, m.Content); err != nil {
			unread = fmt.Errorf("its %s cannot be read, so no member is: %w", path.Base(p), err)
		}
		return nil
	})
	if unread != nil {
		return unread
	}
	packed = append(slices.Clip(packed), own.Members(holder))
	return each(s.unpacker, func(p string, m archive.Member) error { return s.visit(ctx, p, m, packed, out) })
}

func (s *sifter) visit(ctx context.Context, p string, m archive.Member, packed []exclude.Members, out *extract.MemberWriter) error {
	reason, builtIn := s.rules.Skip(p)
	if reason != "" || slices.ContainsFunc(packed, func(rules exclude.Members) bool { return rules.Hides(p) }) {
		first := reason != "" && !builtIn && !s.byRule
		s.withheld, s.byRule = true, s.byRule || first
		if first && out != nil {
			return out.Add(archive.Member{Hidden: true}, func(io.Writer) error { return nil })
		}
		return nil
	}
	head, content := peek(m)
	if m.Mime == "" && exclude.IsCredential(p, head) {
		s.withheld = true
		return nil
	}
	fill := func(to io.Writer) error {
		_, err := io.Copy(to, content)
		return err
	}
	if mime := archiveType(p, head); m.Mime == "" && mime != "" {
		m.Mime, m.Sifted = mime, true
		fill = func(to io.Writer) error { return s.archive(ctx, p, mime, content, packed, to) }
	}
	switch {
	case out != nil:
		return out.Add(m, fill)
	case m.Sifted:
		return fill(nil)
	}
	return nil
}

// peek returns as much of a member as tells its type, and all of its content.
func peek(m archive.Member) (head []byte, content io.Reader) {
	size := source.HeadSize + 1
	if m.Size >= 0 {
		size = int(min(m.Size+1, int64(size)))
	}
	buffered := bufio.NewReaderSize(m.Content, size)
	head, err := buffered.Peek(size)
	if err == nil || err == io.EOF { // A wrapped one is a fault.
		return head, buffered
	}
	return head, archive.Failing(err)
}

// archiveType returns the type of the file at p if it is an archive, or else "".
func archiveType(p string, head []byte) string {
	if mime := extract.Detect(p, head, extract.Options{}).Mime; extract.HasFolders(mime) {
		return mime
	}
	return ""
}

func (s *sifter) onDisk(content io.Reader) (*os.File, func(), error) {
	if file, ok := content.(*os.File); ok {
		return file, func() {}, nil
	}
	file, err := spool.Create(s.spoolDir)
	if err != nil {
		s.failure = err
		return nil, nil, err
	}
	// What has come of a broken stream may still hold members.
	_, err = io.Copy(file, content)
	s.withheld = s.withheld || err != nil
	if _, ours := errors.AsType[*os.PathError](err); ours {
		s.failure = err
	}
	return file.File, func() { _ = file.Close() }, nil
}
