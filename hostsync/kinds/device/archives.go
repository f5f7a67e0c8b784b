package device

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"
	"unicode/utf8"

	"golang.org/x/sync/singleflight"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract/spool"
	"inseam/storage/model"
)

const (
	maxVerdicts = 10_000
	// maxStreams is twice as many archives as a server reads from one host at once.
	maxStreams = 8
	// A stream is removed this long after its last read, and sooner if that reached its end.
	streamLife, endedStreamLife = 30 * time.Minute, time.Minute
)

var errWithheld = model.Forbidden.Errorf("it may hold files that stay on the device, so its bytes are not sent, and only a person may change it")

// archives keeps on the device what its archives hold of skipped files. Of such an
// archive the server gets no bytes, but a stream of its other members.
type archives struct {
	spoolDir string
	judging  singleflight.Group

	mu       sync.Mutex
	verdicts map[archiveKey]judged
	// streams has the most recently read one last.
	streams []*memberStream
}

// archiveKey names one state of a file and of the rules within it.
type archiveKey struct {
	path           string
	size, modified int64
	rules          uint64
}

// opened is a file that the server may know of.
type opened struct {
	*os.File
	path string
	info fs.FileInfo
	// rules are those of its folder.
	rules *exclude.Rules
}

func (f opened) key() archiveKey {
	return archiveKey{f.path, f.info.Size(), f.info.ModTime().UnixNano(), f.rules.Members(f.path, 0).Sum}
}

type judged struct {
	verdict
	head source.Head
}

// memberStream is a file of the members that may be sent of one archive.
type memberStream struct {
	key        archiveKey
	file       *spool.File
	size, made int64
	expiry     *time.Timer
}

// judge returns the verdict on any file. working is told of a long walk.
func (a *archives) judge(ctx context.Context, f opened, working func() (done func())) (judged, error) {
	// No archive starts as text, and most files do.
	start := make([]byte, 512)
	if n, _ := f.ReadAt(start, 0); bytes.IndexByte(start[:n], 0) < 0 && utf8.Valid(start[:n]) {
		return judged{}, nil
	}
	key := f.key()
	a.mu.Lock()
	j, known := a.verdicts[key]
	a.mu.Unlock()
	if known {
		return j, nil
	}
	result, err, _ := a.judging.Do(fmt.Sprint(key), func() (any, error) { return a.examine(ctx, f, working) })
	j, _ = result.(judged)
	return j, err
}

func (a *archives) examine(ctx context.Context, f opened, working func() (done func())) (j judged, err error) {
	head := make([]byte, min(f.info.Size(), source.HeadSize+1))
	if n, _ := f.ReadAt(head, 0); n < len(head) {
		return j, errRewritten
	}
	if j.head.Mime = archiveType(f.path, head); j.head.Mime != "" {
		defer working()()
		j.head.Sum, j.head.Withheld = sha256.Sum256(head[:min(len(head), source.HeadSize)]), true
		if j.verdict, err = sift(ctx, f, j.head.Mime, a.spoolDir, nil); err != nil {
			return j, err
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.verdicts == nil || len(a.verdicts) == maxVerdicts {
		a.verdicts = map[archiveKey]judged{}
	}
	a.verdicts[f.key()] = j
	return j, nil
}

// read gives a part of an archive's stream, which the read of its start makes.
func (a *archives) read(ctx context.Context, f opened, mime string, r *request, buffer []byte) (chunk, error) {
	s := a.find(f.key())
	if s == nil && r.offset > 0 {
		return chunk{}, errRewritten
	}
	if s == nil {
		defer r.working()()
		var err error
		if s, err = a.add(ctx, f, mime); err != nil {
			return chunk{}, model.Unavailable.Errorf("the device cannot unpack it: %s", err.Error())
		}
	}
	n, err := s.file.ReadAt(buffer, r.offset)
	if errors.Is(err, io.EOF) {
		s.expiry.Reset(endedStreamLife)
	} else if err != nil {
		return chunk{}, errUnreadable
	}
	return chunk{size: s.size, modified: s.made, data: buffer[:n]}, nil
}

func (a *archives) find(key archiveKey) *memberStream {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.streams, func(s *memberStream) bool { return s.key == key })
	if i < 0 {
		return nil
	}
	s := a.streams[i]
	a.streams = append(slices.Delete(a.streams, i, i+1), s)
	s.expiry.Reset(streamLife)
	return s
}

func (a *archives) add(ctx context.Context, f opened, mime string) (*memberStream, error) {
	file, err := spool.Create(a.spoolDir)
	if err != nil {
		return nil, err
	}
	s, out := &memberStream{key: f.key(), file: file, made: time.Now().UnixNano()}, bufio.NewWriterSize(file, chunkSize)
	_, err = sift(ctx, f, mime, a.spoolDir, out)
	if err = errors.Join(err, out.Flush()); err == nil {
		s.size, err = file.Seek(0, io.SeekCurrent)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, old := range a.streams[:max(len(a.streams)+1-maxStreams, 0)] {
		old.expiry.Reset(0)
	}
	s.expiry = time.AfterFunc(streamLife, func() { a.remove(func(other *memberStream) bool { return other == s }) })
	a.streams = append(a.streams, s)
	return s, nil
}

// remove closes the chosen streams.
func (a *archives) remove(chosen func(*memberStream) bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.streams = slices.DeleteFunc(a.streams, func(s *memberStream) bool {
		if !chosen(s) {
			return false
		}
		s.expiry.Stop()
		_ = s.file.Close() // Nothing in it is needed.
		return true
	})
}
