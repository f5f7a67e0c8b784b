// Package indexer keeps one index for each network in step with the catalog.
//
// The catalog is the truth. An index follows the change log, with its
// checkpoint in the same batch as the documents, and reads each record as it is
// now, so replaying is harmless. An index that is missing, damaged or of another
// store's history is rebuilt from the catalog.
//
// What an index holds and scores are passages. It hands them out by document.
//
// This file is what an engine implements; query/searchtest holds the behaviour that
// every engine must show.
package indexer

import (
	"context"
	"time"

	"inseam/indexer/analysis"
	"inseam/indexer/passage"
	"inseam/storage/model"
)

// Version changes whenever the same document would give other terms or passages.
// Every document is then indexed afresh from the store, and until its turn comes
// it is found by its old terms.
const Version = 5

// Engine keeps the indexes. Its methods are safe for concurrent use.
type Engine interface {
	// Open opens a network's index. One that is missing or cannot be read comes
	// back empty, without a checkpoint. After an error it is called again.
	Open(ctx context.Context, network model.NetworkID) (Index, error)
	// Networks lists the networks that have an index.
	Networks(ctx context.Context) ([]model.NetworkID, error)
	// Drop removes a network's index, which is not open, if there is one.
	Drop(ctx context.Context, network model.NetworkID) error
}

// Index is one network's index. Its methods are safe for concurrent use.
type Index interface {
	// Checkpoint returns that of the last batch that had one, or nil.
	Checkpoint(ctx context.Context) ([]byte, error)
	// Apply returns once the batch is searchable. Calls that overlap have no
	// record in common, and only one of them has a checkpoint. After an error the
	// index is closed and opened again, and goes on from its checkpoint.
	Apply(ctx context.Context, batch Batch) error
	// Stamps returns the Stamp of every document.
	Stamps(ctx context.Context) (map[model.RecordID]uint64, error)
	// View opens the index as if it held only the documents of these spaces.
	View(ctx context.Context, spaces []model.Space) (View, error)
	// Rest says that no change has come for a while, so the index may tidy up in the
	// background. It returns at once.
	Rest()
	// Damaged is closed when the index finds that it must be dropped and rebuilt.
	// It may be nil.
	Damaged() <-chan struct{}
	// Close is called once, when every other call has returned and every view is closed.
	Close() error
}

// Batch is a set of changes to an index. No record is in it twice.
type Batch struct {
	Put    []Document
	Delete []model.RecordID
	// Seq is the head of the change log when the records were read. It never
	// falls from one batch of a record to the next.
	Seq uint64
	// Checkpoint, if not nil, must become durable no sooner than this batch and
	// all earlier ones. Persisted is then called, from any goroutine; it may be
	// left out in favour of a later batch's.
	Checkpoint []byte
	Persisted  func()
}

// Document is a record as an index needs it.
type Document struct {
	ID       model.RecordID
	Space    model.Space
	Path     string
	Modified time.Time
	// Content is the same for documents with the same bytes.
	Content uint64
	// Stamp changes when anything that is indexed does.
	Stamp uint64
	// Size is about how many bytes Analyze reads.
	Size int
	// Analyze adds the document's passages to a, for the engine to Finish, and returns
	// the layout for it to keep. It may be called from any goroutine until Apply returns.
	Analyze func(ctx context.Context, a *analysis.Analyzer) (passage.Layout, error)
}

// View answers queries about the documents of some spaces. Nothing outside
// them shows in an answer. It serves one goroutine, and its methods return
// soon after their context ends.
type View interface {
	// Languages returns the languages of the documents.
	Languages(ctx context.Context) (analysis.Languages, error)
	// Rank scores the documents that pass the filter and match any clause whose
	// weight is not zero. In an order of time, no clauses at all are matched by every
	// document. The result is valid until the next Rank.
	Rank(ctx context.Context, clauses []Clause, filter Filter) (*Ranking, error)
	// Near returns the words that begin with the same character as word and are
	// within distance of it by analysis.Distance, and those of its
	// analysis.InitialEdits, each with its number of documents.
	Near(ctx context.Context, word string, distance int) (map[string]int, error)
	// Candidates returns, in order, the first limit ids from from on of the
	// documents that pass the filter.
	Candidates(ctx context.Context, filter Filter, from model.RecordID, limit int) ([]model.RecordID, error)
	// HasAny reports whether any document has one of some terms.
	HasAny(ctx context.Context, terms []string) (bool, error)
	Close()
}

// Clause is some terms that are scored as one: their counts in a passage add up.
type Clause struct {
	// Terms may hold both a stem and analysis.StemMark followed by that stem.
	Terms []string
	// Prefix, if set, stands in for Terms with all the words that start with it.
	Prefix string
	// Sides is set where Terms is one bigram. It has the words on its two sides,
	// for an engine that keeps bigrams in an analysis.BigramFilter.
	Sides  [2]string
	Weight float64
}

// Ranking is the answer to Rank.
type Ranking struct {
	// Passages counts the view's passages, and Matches those that match each
	// clause, whatever its weight. Neither is narrowed by the filter.
	Passages int
	Matches  []int
	// Next returns the next n hits, or fewer at the end: in the filter's Order,
	// where equal scores are in the order of their ids.
	Next func(ctx context.Context, n int) ([]Hit, error)
	// Lookup returns those of some documents that the view has, in any order. Those that
	// pass the filter are scored as by Next, and with 0 if they match nothing.
	Lookup func(ctx context.Context, ids []model.RecordID) ([]Hit, error)
}

// MaxPassages is the most passages that a Hit has.
const MaxPassages = 12

// ScoredPassage is a passage, by its number in the layout. Its score includes
// its document's share.
type ScoredPassage struct {
	Number int
	Score  float64
}

// Hit is a ranked document.
type Hit struct {
	ID model.RecordID
	// Stamp tells which state of the record was indexed.
	Stamp uint64
	// Score is that of the best passage.
	Score float64
	// Passages has the MaxPassages best that match, best first and equals in order.
	Passages []ScoredPassage
	// Layout is nil for a document that an earlier Version indexed whole.
	Layout passage.Layout
	// Alone promises that no other document has the same Content, which saves
	// asking the catalog. An engine need not know.
	Alone bool
	// Language has the document's language, which makes its snippet more exact. An
	// engine may leave it empty.
	Language analysis.Languages
}
