// Package vectors keeps the vectors of one network's passages in a file, and finds
// those nearest to a query.
//
// The file has one model's vectors only. A document's are appended together, and
// overwritten with zeros when they are replaced or deleted. All of it can be computed
// again, so what a crash or a bad disk has spoiled is dropped. Memory holds one bit of
// each dimension, which a search scans before it reads the best rows from the file.
package vectors

import (
	"bufio"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"inseam/indexer/meaning/kernel"
	"inseam/storage/model"
)

// Model is what made the vectors.
type Model struct {
	ID [32]byte
	// Centre is a typical vector. Many models use a narrow cone of directions, within
	// which only the difference from the centre has signs that tell vectors apart.
	Centre []float32
}

// Is reports whether two models give the same vectors. A server's model is known by its
// centre, as the same name may stand for another tomorrow.
func (m Model) Is(other Model) bool { return m.ID == other.ID && Alike(m.Centre, other.Centre) }

// Alike reports whether two vectors differ by no more than rounding does.
func Alike(a, b []float32) bool {
	const cosine = 0.99
	if len(a) != len(b) {
		return false
	}
	dot := kernel.Dot(a, b)
	return dot > 0 && dot*dot >= cosine*cosine*kernel.Dot(a, a)*kernel.Dot(b, b)
}

// Mean returns the mean of some vectors.
func Mean(all [][]float32) []float32 {
	centre := make([]float32, len(all[0]))
	for _, vector := range all {
		for d, v := range vector {
			centre[d] += v / float32(len(all))
		}
	}
	return centre
}

// Passage is an embedded stretch of a text.
type Passage struct {
	// Key is a hash of what was embedded.
	Key        uint64
	Start, End int
	Vector     Vector
}

// Document is what a store knows of a record.
type Document struct {
	ID model.RecordID
	// Space is not stored. Until Place sets it, no search finds the document.
	Space model.Space
	// Stamp names the text.
	Stamp uint64
	// Passages counts those that have a vector, and Missing the others. Put sets both.
	Passages, Missing int32
}

// Store is safe for concurrent use.
type Store struct {
	path string
	// A change holds writing throughout, and mu only while it alters what searches read.
	writing sync.Mutex
	mu      sync.RWMutex
	contents
	embedded map[model.Space]int

	damaged     chan struct{}
	markDamaged func()
}

// Open opens the store at path. One that has no file yet is empty, and of no model.
func Open(path string) (*Store, error) {
	s := &Store{path: path, embedded: map[model.Space]int{}, damaged: make(chan struct{})}
	s.markDamaged = sync.OnceFunc(func() { close(s.damaged) })
	_ = os.Remove(path + ".new") // A compaction may have been cut short.
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if errors.Is(err, os.ErrNotExist) {
		return s, nil
	} else if err != nil {
		return nil, err
	}
	if err := s.load(file); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return s, nil
}

// Damaged is closed once a search has met ErrDamaged.
func (s *Store) Damaged() <-chan struct{} { return s.damaged }

// Model returns the model of the vectors, which is zero before the first Reset.
func (s *Store) Model() Model {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.model
}

// Documents lists all that the store has.
func (s *Store) Documents() (all []Document) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, n := range s.byID {
		all = append(all, s.entries[n].Document)
	}
	return all
}

// Document returns one, if the store has it.
func (s *Store) Document(id model.RecordID) (Document, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if n, ok := s.byID[id]; ok {
		return s.entries[n].Document, true
	}
	return Document{}, false
}

// Embedded counts the vectors of a space.
func (s *Store) Embedded(space model.Space) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.embedded[space]
}

func (s *Store) count(d Document, n int) {
	s.embedded[d.Space] += n * int(d.Passages)
}

// lock keeps out both searches and other changes.
func (s *Store) lock() (unlock func()) {
	s.writing.Lock()
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.writing.Unlock()
	}
}

// Place sets the space of a document, if the store has it.
func (s *Store) Place(id model.RecordID, space model.Space) {
	defer s.lock()()
	if n, ok := s.byID[id]; ok {
		e := &s.entries[n]
		s.count(e.Document, -1)
		e.Space = space
		s.count(e.Document, 1)
	}
}

// Fill gives each passage the vector that is stored under its key, if there is one.
func (s *Store) Fill(id model.RecordID, passages []Passage) error {
	s.mu.RLock()
	defer s.mu.RUnlock()
	// byKey loses a key when a copy of the passage goes, so the document's own come first.
	own := map[uint64]Vector{}
	if n, ok := s.byID[id]; ok {
		frame, err := s.frame(&s.entries[n])
		if err != nil {
			return err
		}
		for row := range slices.Chunk(frame[frameHeader+documentHeader:], s.model.rowSize()) {
			own[parseRow(row).Key] = parseRow(row).Vector
		}
	}
	for i, p := range passages {
		passages[i].Vector = own[p.Key]
		if row, ok := s.byKey[p.Key]; ok && own[p.Key] == nil {
			if err := s.readRows([]int32{row}, func(_ *entry, stored Passage) { passages[i].Vector = stored.Vector }); err != nil {
				return err
			}
		}
	}
	return nil
}

// Put replaces a document's passages. Those without a vector are left out.
func (s *Store) Put(d Document, passages []Passage) error {
	embedded := slices.DeleteFunc(slices.Clone(passages), func(p Passage) bool { return p.Vector == nil })
	d.Passages, d.Missing = int32(len(embedded)), int32(len(passages)-len(embedded))
	frame := documentFrame(d, embedded)
	s.writing.Lock()
	defer s.writing.Unlock()
	_, err := s.file.WriteAt(frame, s.size)
	s.mu.Lock()
	defer s.mu.Unlock()
	// The old vectors go even when the disk has no room for the new.
	if err = errors.Join(err, s.delete(d.ID)); err != nil {
		return errors.Join(err, s.file.Truncate(s.size))
	}
	s.add(frame[frameHeader:], d.Space)
	s.count(d, 1)
	return nil
}

// Delete removes a document, if the store has it.
func (s *Store) Delete(id model.RecordID) error {
	defer s.lock()()
	return s.delete(id)
}

func (s *Store) delete(id model.RecordID) error {
	n, ok := s.byID[id]
	if !ok {
		return nil
	}
	err := s.remove(id)
	if err == nil {
		s.count(s.entries[n].Document, -1)
	}
	return err
}

// Reset empties the store, for another model's vectors.
func (s *Store) Reset(m Model) error {
	s.writing.Lock()
	defer s.writing.Unlock()
	return s.rewrite(m, nil)
}

// Compact gives back the room of dead documents, once that is a third of the file.
func (s *Store) Compact() error {
	s.writing.Lock()
	defer s.writing.Unlock()
	if s.dead < max(s.size/3, 64<<10) {
		return nil
	}
	return s.rewrite(s.model, s.entries)
}

// rewrite replaces the file by one with the living among entries. Searches go on meanwhile.
func (s *Store) rewrite(m Model, entries []entry) error {
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(s.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	out, header := bufio.NewWriterSize(file, 1<<20), m.frame()
	fresh := contents{model: m, size: int64(len(header)), byID: map[model.RecordID]int32{}, byKey: map[uint64]int32{}}
	_, err = out.Write(header)
	for i := 0; i < len(entries) && err == nil; i++ {
		if e := &entries[i]; !e.dead {
			var frame []byte
			frame, err = s.frame(e)
			_, _ = out.Write(frame) // Flush returns the error.
			fresh.add(frame[frameHeader:], e.Space)
		}
	}
	if err := errors.Join(err, out.Flush(), file.Sync(), file.Close()); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.file.Close() // Windows replaces no open file, and there may be none.
	renamed := os.Rename(file.Name(), s.path)
	if renamed == nil {
		s.contents = fresh
	}
	if renamed == nil && entries == nil {
		clear(s.embedded)
	}
	s.file, err = os.OpenFile(s.path, os.O_RDWR, 0)
	return errors.Join(renamed, err)
}

// Close closes the file. Later searches find nothing.
func (s *Store) Close() error {
	defer s.lock()()
	file := s.file
	s.contents = contents{}
	if file == nil {
		return nil
	}
	return file.Close()
}
