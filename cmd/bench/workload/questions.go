package workload

import (
	"path"
	"path/filepath"
	"strings"
)

// Questions is a workload of long documents, whose queries have judged answers.
type Questions struct {
	*Workload
	Answers [][]Answer // some for each query

	texts map[string]string
}

// Answer is a span of a document, in bytes.
type Answer struct {
	Name       string
	Start, End int
}

// Snippet is what a search showed of the document at an address or path, from some line on.
type Snippet struct {
	Address, Text string
	Line          int
}

// FromQuestions writes the documents of a folder of judged questions into docs.
func FromQuestions(dir, docs string) (*Questions, error) {
	q := &Questions{texts: map[string]string{}}
	err := readEntries(filepath.Join(dir, "documents.jsonl.gz"), func(e entry) error {
		q.texts[e.Name] = e.Text
		return Save(filepath.Join(docs, filepath.Base(e.Name)), []byte(e.Text))
	})
	if err != nil {
		return nil, err
	}
	var queries []string
	err = readEntries(filepath.Join(dir, "questions.jsonl.gz"), func(e entry) error {
		queries, q.Answers = append(queries, e.Q), append(q.Answers, e.Answers)
		return nil
	})
	if err != nil {
		return nil, err
	}
	q.Workload, err = Scan(docs, queries)
	return q, err
}

// HeldOut reports whether query n of a collection is one of those that ranking was not tuned on.
func HeldOut(n int) bool { return n%2 == 1 }

// Shows reports whether a snippet holds half of an answer to question n, or lies half within one.
func (q *Questions) Shows(n int, s Snippet) bool {
	for _, a := range q.Answers[n] {
		if a.Name != path.Base(s.Address) {
			continue
		}
		rest := q.texts[a.Name]
		for range s.Line - 1 {
			_, rest, _ = strings.Cut(rest, "\n")
		}
		at := strings.Index(rest, s.Text)
		start := len(q.texts[a.Name]) - len(rest) + at
		overlap := min(a.End, start+len(s.Text)) - max(a.Start, start)
		if at >= 0 && overlap > 0 && 2*overlap >= min(a.End-a.Start, len(s.Text)) {
			return true
		}
	}
	return false
}
