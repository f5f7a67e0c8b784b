package device

import (
	"context"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"inseam/hostsync/exclude"
	"inseam/hostsync/kinds/folder"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

// checkLife is how long a run of reads goes by ignore files that were read once.
// A change to one ends that sooner, where the folder is watched.
const checkLife = 250 * time.Millisecond

// share is a folder as its device lets the server see it. Every call passes here.
type share struct {
	folder   *folder.Folder
	rules    *exclude.Rules
	writable bool
	archives archives

	mu sync.Mutex
	// shown has the documents of the last whole listing. They are known to be spelt
	// as the disk spells them, which takes a look at their folder to find out.
	shown map[string]struct{}
	// checks is good until checksEnd.
	checks    *exclude.Survey
	checksEnd time.Time
}

// checkPath refuses all but the one spelling of a path within the root, since
// another could reach a file that a rule hides.
func checkPath(p string) error {
	if err := model.CheckPath(p); err != nil {
		return err
	}
	aliased := runtime.GOOS == "windows" && (strings.ContainsAny(p, `\:`) || strings.Contains(p+"/", "./") || strings.Contains(p+"/", " /"))
	if aliased || source.Escape(source.Unescape(p)) != p {
		return model.Invalid.Errorf("%.200q is no file name on this device", p)
	}
	return nil
}

// stat does not tell what exists within an excluded folder.
func (s *share) stat(ctx context.Context, p string) (source.Entry, error) {
	if p == "" {
		return s.folder.Stat(ctx, p)
	}
	if err := checkPath(p); err != nil {
		return source.Entry{}, err
	}
	survey := exclude.NewSurvey(s.folder, s.rules)
	if folders := survey.Stat(ctx, []string{p}); len(folders) > 0 {
		return source.Entry{Path: p, Dir: true, Mount: len(survey.Mounts) > 0}, nil
	}
	for _, skipped := range survey.Skipped {
		return skipped, nil
	}
	switch {
	case len(survey.Files) > 0:
		return survey.Files[0][0], nil
	case survey.Folders[p] != nil:
		return source.Entry{}, survey.Folders[p]
	}
	return source.Entry{}, model.NotFound.Errorf("%s is not on the device", p)
}

// admit fails if a file at p is or would be excluded.
func admit(ctx context.Context, rules *exclude.Survey, p string) error {
	if err := checkPath(p); err != nil {
		return err
	}
	reason, err := rules.Check(ctx, p)
	if reason != "" {
		return model.Forbidden.Errorf("%s is excluded on the device (%s); use another path", p, reason)
	}
	return err
}

// expireChecks makes the next read go by the ignore files as they are then.
func (s *share) expireChecks() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checksEnd = time.Time{}
}

// admitRead returns the rules of the file's folder.
func (s *share) admitRead(ctx context.Context, p string) (*exclude.Rules, error) {
	s.mu.Lock()
	if now := time.Now(); now.After(s.checksEnd) {
		s.checks, s.checksEnd = exclude.NewSurvey(s.folder, s.rules), now.Add(checkLife)
	}
	err := admit(ctx, s.checks, p)
	rules := s.checks.RulesAt(p)
	_, shown := s.shown[p]
	s.mu.Unlock()
	if err == nil && !shown {
		_, err = s.folder.Stat(ctx, p)
	}
	return rules, err
}

// read fills buffer from the offset, or as much of it as the file has.
func (s *share) read(ctx context.Context, r *request, buffer []byte) (chunk, error) {
	rules, err := s.admitRead(ctx, r.path)
	if err != nil {
		return chunk{}, err
	}
	file, err := s.open(ctx, r.path, rules)
	if err != nil {
		return chunk{}, err
	}
	defer file.Close()
	switch j, err := s.archives.judge(ctx, file, r.working); {
	case err != nil:
		return chunk{}, err
	case j.withheld && r.op == opOpen:
		return chunk{size: file.info.Size(), modified: file.info.ModTime().UnixNano(), head: &j.head}, nil
	case j.withheld && r.op == opMembers:
		return s.archives.read(ctx, file, j.head.Mime, r, buffer)
	case j.withheld:
		return chunk{}, errWithheld
	case r.op == opMembers:
		return chunk{}, errRewritten
	}
	n, err := file.ReadAt(buffer, r.offset)
	size := min(r.offset, overlapSize)
	overlap, overlapErr := io.ReadAll(io.NewSectionReader(file, r.offset-size, size))
	info, statErr := file.Stat()
	if err != nil && !errors.Is(err, io.EOF) || overlapErr != nil || statErr != nil {
		return chunk{}, errUnreadable
	}
	if r.offset == 0 && exclude.IsCredential(r.path, buffer[:n]) {
		return chunk{}, exclude.ErrPrivateKey // It became one since it was opened.
	}
	c := chunk{size: info.Size(), modified: info.ModTime().UnixNano(), inode: folder.Inode(info), data: buffer[:n], overlap: overlap}
	if r.op == opOpen && c.size > source.HeadSize {
		if c.head = headOf(r.path, file, c.size); c.head != nil {
			c.data = nil
		}
	}
	return c, nil
}

// headOf describes a large file that is likely to give no text, such as a photo.
func headOf(p string, file io.ReaderAt, size int64) *source.Head {
	data := make([]byte, source.HeadSize+1) // as much as the server would judge it by
	if n, _ := file.ReadAt(data, 0); n < len(data) {
		return nil // The reads that follow tell why.
	}
	format := extract.Detect(p, data, extract.Options{})
	if format.Extractor != "" && size <= extract.MaxBytes {
		return nil
	}
	return &source.Head{Mime: format.Mime, Sum: sha256.Sum256(data[:source.HeadSize])}
}

var errUnreadable = model.Unavailable.Errorf("the device's disk failed to read it")

// open opens any file but a private key. rules are those of its folder.
func (s *share) open(ctx context.Context, p string, rules *exclude.Rules) (opened, error) {
	content, err := s.folder.Open(ctx, p)
	if err != nil {
		return opened{}, err
	}
	var head [128]byte
	n, err := io.ReadFull(content, head[:])
	file, ok := content.(*os.File)
	info, statErr := file.Stat()
	switch {
	case !ok || statErr != nil || err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF):
		err = errUnreadable
	case exclude.IsCredential(p, head[:n]):
		err = exclude.ErrPrivateKey
	default:
		return opened{file, p, info, rules}, nil
	}
	_ = content.Close() // The first error tells more.
	return opened{}, err
}
