// Package rank reads the best passages of a search's candidates, and scores them by
// what the index cannot know: how close together the query's words stand, and which
// sentences have them.
package rank

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/analysis"
	"inseam/indexer/outline"
	"inseam/query/match"
	"inseam/query/parse"
	"inseam/query/retrieve"
	"inseam/query/snippet"
	"inseam/storage"
	"inseam/storage/blob"
)

const (
	// A passage's score is raised by up to proximityGain of itself for words that stand
	// close, and by sentenceGain for a sentence that has them all.
	proximityGain, sentenceGain = 0.6, 0.5
	// However long a passage is, it scores at least sentenceFloor of the weight of the
	// words in its best sentence.
	sentenceFloor = 0.8
	// A title that is the query and nothing else gains titleGain more.
	titleGain = 0.5
	// Tests repeat the words of the code that they test, and seldom explain it. Unless
	// the query asks for one, a test gets testShare of these gains.
	testShare = 0.2
	// A document is ranked by its first rankedPassages that score at least
	// rankedShare of its best. Nothing else counts, so that all pages of a search agree.
	rankedPassages, rankedShare = 2, 0.9
	// A passage of code or data has more bytes than longPassage, and one of prose has not.
	longPassage = 3200
)

// The first documents are ranked again. Their number is fixed, so that pages of any
// size agree. Proximity tells more in a long query, and must do nearly all the work
// in one of stop words alone, unless they are quoted: then every hit has them in a
// row, and is costly to find.
const depth, longDepth, stopWordDepth, longQuery = 10, 20, 100, 12

// Depth returns how many of a query's first documents Rerank should be given.
func Depth(p *parse.Plan) int {
	switch {
	case len(p.Sequence) < 2:
		return 0
	case p.OnlyStopWords && p.Required == nil:
		return stopWordDepth
	case len(p.Sequence) > longQuery:
		return longDepth
	}
	return depth
}

// Document is a candidate, and what has been read of it. Its Passages are those
// that are still unread.
type Document struct {
	*retrieve.Document
	// Excerpts has the best sentences of the passages that were read.
	Excerpts []*Excerpt
	// Text is nil until it is opened, and where there is none or it is damaged.
	Text *blob.Reader

	opened  bool
	defines bool    // a name that the query asks for
	isTest  bool    // and the query asks for none
	gain    float64 // by which reading has raised the score
}

// Passage is a passage that has been read.
type Passage struct {
	snippet.Text
	// Start and Line are where it starts in its document's text.
	Start, Line int
	// LineStart is where that line starts.
	LineStart int
}

// Excerpt is a place that could be shown. Its spans count from the start of its passage.
type Excerpt struct {
	Passage *Passage
	// Core is its best sentence, and Focus the matches in that.
	Core, Focus outline.Span
	// Score compares with those of other documents' excerpts.
	Score float64
}

// Ranker reads the passages of one search. It serves one goroutine.
type Ranker struct {
	plan     *parse.Plan
	matchers map[analysis.Languages]*match.Matcher
	scorer   *scorer
	catalog  *storage.View
	reader   *reader
}

// New returns a ranker, whose passages are valid until it is closed.
func New(plan *parse.Plan, catalog *storage.View) *Ranker {
	return &Ranker{
		plan: plan, matchers: map[analysis.Languages]*match.Matcher{}, scorer: newScorer(plan), catalog: catalog, reader: readers.Get().(*reader),
	}
}

// Close gives the passages' memory back.
func (r *Ranker) Close() { r.reader.release() }

// Rerank scores documents by their best passages' text, and sorts them.
func (r *Ranker) Rerank(documents []*Document) error {
	for _, d := range documents {
		if err := r.ReadBest(d); err != nil {
			return err
		}
		d.Score *= d.gain
	}
	slices.SortStableFunc(documents, func(a, b *Document) int { return cmp.Compare(b.Score, a.Score) })
	return nil
}

// ReadBest reads the passages that a document is ranked by, unless it has before.
// A damaged text gives no excerpts; reading the document tells why.
func (r *Ranker) ReadBest(d *Document) error {
	if d.opened {
		return nil
	}
	d.opened, d.isTest = true, indexer.IsTest(d.Record) && !r.wantsTests()
	d.gain = d.earned(r.nameGain(d))
	if !d.Record.HasText() {
		return nil
	}
	return d.unlessDamaged(r.readBest(d))
}

func (r *Ranker) wantsTests() bool {
	return slices.ContainsFunc(r.plan.Terms, func(t parse.Term) bool { return strings.HasPrefix(t.Text, "test") })
}

// earned returns what a document gets of a gain.
func (d *Document) earned(gain float64) float64 {
	if d.isTest {
		return 1 + testShare*(gain-1)
	}
	return gain
}

// nameGain rates a document's title, or else its file name, as if it were a sentence.
// One that is the query and nothing else gains most.
func (r *Ranker) nameGain(d *Document) float64 {
	name := []byte(indexer.Title(d.Record))
	marks := r.reader.mark(r.matcher(d), name, false)
	marked := len(bytes.Fields(name)) - 1 // the spaces
	for _, span := range snippet.Highlights(marks, outline.Span{End: len(name)}) {
		marked += span.End - span.Start
	}
	coverage := r.scorer.coverage(marks)
	gain := (1 + proximityGain*r.scorer.proximity(marks)) * (1 + sentenceGain*coverage)
	if coverage >= 1 && marked >= len(name) {
		gain *= 1 + titleGain
	}
	return gain
}

func (d *Document) unlessDamaged(err error) error {
	if errors.Is(err, blob.ErrDamaged) {
		d.Passages = nil
		return nil
	}
	return err
}

func (r *Ranker) readBest(d *Document) (err error) {
	if d.Text, err = r.catalog.Blob(d.Record.Text); err != nil {
		return err
	}
	if d.Layout == nil {
		if err := r.cutAfresh(d); err != nil {
			return err
		}
	}
	// Stop words hardly tell which passage has them in a row.
	if r.plan.OnlyStopWords && d.PhraseAt >= 0 {
		d.Passages = d.Passages[:min(len(d.Passages), rankedPassages)]
	}
	for read := 0; len(d.Passages) > 0; {
		if read > 0 && (read >= rankedPassages || d.Passages[0].Score < rankedShare*d.Score) {
			break
		}
		if err := r.readNext(d); err != nil {
			return err
		}
		if len(d.Excerpts) > 0 {
			read++
		}
	}
	if len(d.Excerpts) > 0 {
		return nil
	}
	// No passage that was proposed has the phrase.
	d.Passages = []retrieve.Passage{aroundPhrase(d, max(d.PhraseAt, 0))}
	return r.readNext(d)
}

// ReadMore reads up to count further passages of some documents: the best of those
// that score at least a share of the first document's best. A long one counts as
// several. In that document it also looks for the query as it was typed.
func (r *Ranker) ReadMore(documents []*Document, count int, share float64) error {
	for count > 0 {
		var best *Document
		for _, d := range documents {
			if d.Text != nil && len(d.Passages) > 0 && (best == nil || d.Passages[0].Score > best.Passages[0].Score) {
				best = d
			}
		}
		if best == nil || best.Passages[0].Score*documents[0].gain < share*documents[0].Score {
			break
		}
		count -= 1 + (best.Passages[0].End-best.Passages[0].Start)/(longPassage+1)
		if err := best.unlessDamaged(r.readNext(best)); err != nil {
			return err
		}
	}
	if len(documents) == 0 {
		return nil
	}
	return documents[0].unlessDamaged(r.preferVerbatim(documents[0]))
}

// readNext turns a document's first unread passage into excerpts. Where its text has
// a required phrase, only the sentences with one count.
func (r *Ranker) readNext(d *Document) error {
	next := d.Passages[0]
	d.Passages = d.Passages[1:]
	p, err := r.reader.read(d.Text, next.Span)
	if err != nil || len(p.Bytes) == 0 {
		return err
	}
	var phrases []outline.Span
	if d.PhraseAt >= 0 {
		for _, phrase := range slices.Concat(r.plan.Required...) {
			phrases = append(phrases, r.reader.phrases.Uses(phrase, p.Bytes, maxExcerpts)...)
		}
		if at := d.PhraseAt - p.Start; phrases == nil && at >= 0 && at < len(p.Bytes) {
			phrases = []outline.Span{{Start: at, End: at + 1}}
		}
		if phrases == nil {
			return nil
		}
	}
	if phrases == nil {
		phrases = r.definitions(d, p)
		d.defines = d.defines || phrases != nil
	}
	r.markWords(d, p)
	excerpts := r.scorer.excerpts(p, d.Layout, phrases)
	score := max(next.Score, sentenceFloor*min(excerpts[0].Score, 1)*r.scorer.total) * (1 + proximityGain*r.scorer.proximity(p.Marks))
	for _, e := range excerpts {
		gain := score * (1 + sentenceGain*e.Score) / d.Score
		d.gain = max(d.gain, d.earned(gain))
		e.Score = score * (excerptBase + e.Score)
		if gain > 1 {
			e.Score *= d.earned(gain) / gain
		}
		d.Excerpts = append(d.Excerpts, e)
	}
	return nil
}

// matcher returns the matcher for a document's language, or for any if that is not known.
func (r *Ranker) matcher(d *Document) *match.Matcher {
	languages := cmp.Or(d.Language, r.plan.Languages)
	if r.matchers[languages] == nil {
		r.matchers[languages] = match.New(r.plan, languages)
	}
	return r.matchers[languages]
}
