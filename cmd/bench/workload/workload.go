// Package workload lays out and reads the documents and queries that the benchmark uses.
// The same inputs and seed always give the same workload.
package workload

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// Workload is a folder of documents, with queries about them.
type Workload struct {
	Docs    string   // an absolute path
	Files   []string // relative to Docs
	Bytes   int64
	Queries []string
}

// Open reads a directory that holds docs/ and queries.txt.
func Open(dir string) (*Workload, error) {
	text, err := os.ReadFile(filepath.Join(dir, "queries.txt"))
	if err != nil {
		return nil, err
	}
	queries := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	if len(queries) == 0 {
		return nil, fmt.Errorf("%s/queries.txt is empty", dir)
	}
	return Scan(filepath.Join(dir, "docs"), queries)
}

// Scan makes a workload of the files under docs.
func Scan(docs string, queries []string) (*Workload, error) {
	docs, err := filepath.Abs(docs)
	if err != nil {
		return nil, err
	}
	w := &Workload{Docs: docs, Queries: queries}
	err = fs.WalkDir(os.DirFS(docs), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			w.Files = append(w.Files, path)
			w.Bytes += info.Size()
		}
		return err
	})
	if err == nil && len(w.Files) == 0 {
		err = errors.New("no documents")
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", docs, err)
	}
	return w, nil
}

// Read returns one of Files.
func (w *Workload) Read(file string) ([]byte, error) {
	return os.ReadFile(filepath.Join(w.Docs, file))
}

// Warm reads every file under dir into the page cache, from which a system may drop what lies unused.
func Warm(dir string) error {
	return filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			_, err = os.ReadFile(path)
		}
		return err
	})
}

// Split returns the first fifth of the queries, which warm an engine up, and the rest, which are timed.
func (w *Workload) Split() (warm, timed []string) {
	return w.Queries[:len(w.Queries)/5], w.Queries[len(w.Queries)/5:]
}

// Copy writes an evenly spread share of the documents into dir, and keeps that share of the queries.
func (w *Workload) Copy(dir string, share float64) (*Workload, error) {
	part := Workload{Docs: w.Docs}
	for i := 0.0; int(i) < len(w.Files); i += 1 / share {
		part.Files = append(part.Files, w.Files[int(i)])
	}
	if err := part.Deal(dir); err != nil {
		return nil, err
	}
	return Scan(dir, w.Queries[:max(1, int(share*float64(len(w.Queries))))])
}

// Deal copies the documents in turn into the folders, under their own paths.
func (w *Workload) Deal(folders ...string) error {
	for i, file := range w.Files {
		data, err := w.Read(file)
		if err != nil {
			return err
		}
		if err := Save(filepath.Join(folders[i%len(folders)], file), data); err != nil {
			return err
		}
	}
	return nil
}

var identifier = regexp.MustCompile(`\b[a-z]{2,}(?:_[a-z0-9]{2,}){2,}\b`)

// Identifiers picks up to n names of three or more parts, each from another random document.
func (w *Workload) Identifiers(n int, seed uint64) ([]string, error) {
	return w.sample(identifier, n, seed)
}

func (w *Workload) sample(pattern *regexp.Regexp, n int, seed uint64) ([]string, error) {
	random := rand.New(rand.NewPCG(seed, 0))
	var names []string
	for _, i := range random.Perm(len(w.Files)) {
		data, err := w.Read(w.Files[i])
		if err != nil {
			return nil, err
		}
		if found := pattern.FindAll(data, -1); len(found) > 0 {
			if names = append(names, string(found[random.IntN(len(found))])); len(names) == n {
				break
			}
		}
	}
	if len(names) == 0 {
		return nil, fmt.Errorf("nothing in %s matches %s", w.Docs, pattern)
	}
	return names, nil
}

var (
	// stopWords matches three to five of the commonest English words in a row.
	stopWords = regexp.MustCompile(`\b(?:(?:the|of|to|and|a|in|is|it|that|for|be|this|if|not|on|with|as|are|or|by|we|an|at|can|from|all|will|when|has|no) ){3,5}`)
	longWord  = regexp.MustCompile(`\b[a-z]{5,}\b`)
)

// StopWordPhrases picks up to n phrases of stop words, each from another random document.
func (w *Workload) StopWordPhrases(n int, seed uint64) ([]string, error) {
	return w.sample(stopWords, n, seed)
}

// CommonWordPhrases makes up n phrases of three longer words, each as frequent as it is in
// the documents. Many documents have the words of such a phrase, and few the phrase.
func (w *Workload) CommonWordPhrases(n int, seed uint64) (phrases []string, err error) {
	words, err := w.sample(longWord, 3*n, seed)
	for three := range slices.Chunk(words, 3) {
		phrases = append(phrases, strings.Join(three, " "))
	}
	return phrases, err
}

// Save writes a file, and makes its folder if need be.
func Save(path string, data []byte) error {
	err := os.WriteFile(path, data, 0o644)
	if errors.Is(err, fs.ErrNotExist) {
		if err = os.MkdirAll(filepath.Dir(path), 0o755); err == nil {
			err = os.WriteFile(path, data, 0o644)
		}
	}
	return err
}
