package bleve

import (
	"time"

	"github.com/blevesearch/bleve/v2/index/scorch"
)

// persistPause lets single writes share a file and its fsyncs. The pause that scorch
// has for this ends whenever its merger has looked at the last file, which is at once.
const persistPause = 100 * time.Millisecond

// persister paces the goroutine in which scorch writes its files, through its events.
type persister struct {
	closing <-chan struct{}
	hurried chan struct{}
	// cleaned holds a value if unused files were removed since a batch last reached the disk.
	cleaned chan struct{}
}

func newPersister(closing <-chan struct{}) persister {
	p := persister{closing: closing, hurried: make(chan struct{}, 1), cleaned: make(chan struct{}, 1)}
	signal(p.cleaned)
	return p
}

func (p persister) handle(event scorch.EventKind) {
	switch event {
	case scorch.EventKindPersisterProgress:
		select {
		case <-time.After(persistPause):
		case <-p.hurried:
		case <-p.closing:
		}
	case scorch.EventKindPurgerCheck:
		// The removal only starts now, but scorch's Close lets it finish.
		signal(p.cleaned)
	}
}

// hurry ends the pause, for a segment that is worth a file of its own.
func (p persister) hurry() { signal(p.hurried) }

func (p persister) noteUnusedFiles() {
	select {
	case <-p.cleaned:
	default:
	}
}

// signal puts a value into c, unless it has one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
