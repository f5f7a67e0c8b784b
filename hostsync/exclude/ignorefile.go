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
func (s *Survey) readIgnoreFiles(ctx context.Context, dir string, entries []source.Entry, complete bool) ([]ignoreFile, error) {
	if s.src.Traits().Filtered {
		return nil, nil
	}
	var files []ignoreFile
	for precedence, name := range ignoreFiles {
		p, version := source.Join(dir, name), ""
		if i := slices.IndexFunc(entries, func(e source.Entry) bool { return e.Path == p && !e.Dir }); i >= 0 {
			version = entries[i].Version
		} else if complete {
			continue
		}
		text, err := s.root.known.read(ctx, s.src, p, version)
		if errors.Is(err, model.NotFound) {
			continue
		}
		if err != nil {
			if e, statErr := s.src.Stat(ctx, p); statErr == nil && e.Dir {
				continue
			}
			return nil, fmt.Errorf("%s cannot be read, so its folder is left as it is: %w", p, err)
		}
		files = append(files, ignoreFile{path: p, precedence: precedence, text: text})
	}
	return files, nil
}

func readIgnoreFile(ctx context.Context, src source.Source, p string) ([]byte, error) {
	file, err := src.Open(ctx, p)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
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
