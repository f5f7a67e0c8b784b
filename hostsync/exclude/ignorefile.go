package exclude

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"

	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

const maxIgnoreFile = 1 << 20

// Patterns and paths are compared in one Unicode spelling, since a name is often
// typed in one and stored in the other.
func compose(s string) string { return norm.NFC.String(s) }
func fold(s string) string    { return strings.ToLower(compose(s)) }

// knownFiles has the ignore files that were downloaded from a host, by path.
type knownFiles struct{ files sync.Map }

type knownFile struct {
	version string
	text    []byte
}

// read downloads a file only if its version is new, or not known.
func (k *knownFiles) read(ctx context.Context, src source.Source, p, version string) ([]byte, error) {
	if version == "" || src.Traits().CheapStat {
		return readIgnoreFile(ctx, src, p)
	}
	stored, _ := k.files.Load(p)
	if known, _ := stored.(knownFile); known.version == version {
		return known.text, nil
	}
	text, err := readIgnoreFile(ctx, src, p)
	if err == nil {
		k.files.Store(p, knownFile{version, text})
	}
	return text, err
}

// readIgnoreFiles returns those ignore files of dir that exist. Where its entries
// are not complete, it asks for each.
func (s *Survey) readIgnoreFiles(ctx context.Context, dir string, entries []source.Entry, complete bool) (files []ignoreFile, err error) {
	if s.src.Traits().Filtered {
		return nil, nil
	}
	host := s.root.host
	find := func(name string) int {
		p := source.Join(dir, name)
		return slices.IndexFunc(entries, func(e source.Entry) bool { return e.Path == p })
	}
	if host.dir != "" && (dir == "" || !complete || find(".git") >= 0) {
		if files, err = s.readGitFiles(dir); err != nil {
			return nil, err
		}
	}
	for precedence, name := range ignoreFiles {
		p, version, i := source.Join(dir, name), "", find(name)
		if i >= 0 && !entries[i].Dir {
			version = entries[i].Version
		} else if complete && !host.history.has(p) {
			continue
		}
		repo := host.repositoryOf(dir)
		at := repo.position()
		text, err := s.readOwn(ctx, p, version)
		if err != nil {
			return nil, fmt.Errorf("%s cannot be read, so its folder is left as it is: %w", p, err)
		}
		file := ignoreFile{path: p, dir: dir, precedence: precedence}
		reread := func(ctx context.Context) ([]byte, error) { return s.readOwn(ctx, p, "") }
		s.remember(&file, unsettled{key: p, text: string(text), repo: repo, read: reread}, at)
		if file.text != "" || len(file.earlier) > 0 {
			files = append(files, file)
		}
	}
	return files, nil
}

// readOwn returns an ignore file of the host, which is empty if there is none.
func (s *Survey) readOwn(ctx context.Context, p, version string) ([]byte, error) {
	text, err := s.root.host.known.read(ctx, s.src, p, version)
	if err == nil || errors.Is(err, model.NotFound) {
		return text, nil
	}
	if e, statErr := s.src.Stat(ctx, p); statErr == nil && e.Dir {
		return nil, nil
	}
	return nil, err
}

// remember fills in a file's texts, and leaves it to Settle if it has to.
func (s *Survey) remember(file *ignoreFile, now unsettled, at position) {
	file.text, file.earlier = now.text, s.root.host.history.observe(now.key, now.text, at)
	if slices.ContainsFunc(file.earlier, func(e earlierText) bool { return !e.Switched }) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.unsettled = append(s.unsettled, now)
	}
}

func readIgnoreFile(ctx context.Context, src source.Source, p string) ([]byte, error) {
	file, err := src.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return readPatterns(file)
}

func readPatterns(file io.Reader) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(file, maxIgnoreFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxIgnoreFile {
		return nil, model.TooLarge.Errorf("it is larger than 1 MiB")
	}
	text, _, err := extract.Decode(data)
	if err != nil {
		return nil, model.Invalid.Errorf("%w", err)
	}
	return []byte(strings.ReplaceAll(compose(string(text)), "\r", "\n")), nil
}
