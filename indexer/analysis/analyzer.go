package analysis

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"inseam/storage/chunk"
)

// Analyzer counts the terms of each passage of one document after another, and
// numbers them across all. It serves one goroutine.
type Analyzer struct {
	table    table
	states   []termState
	memo     memo
	queue    queue
	decoder  Decoder
	splitter Splitter
	bigrams  *bigramSet             // nil where bigrams are terms
	shingles map[[3]wordHead]uint32 // their terms
	edges    []int32
	others   []Posting
	scratch  []byte
	canon    Canon
	words    []byte // in canonical form
	heads    []wordHead
	ends     []int32 // of shingles, among heads

	field     Field
	lengths   [Fields]uint32
	present   []uint32 // the terms of this passage
	unstemmed unstemmed
}

type termState struct {
	stopWord Languages
	stem     uint32 // the stem's term, or this term if it has none
	counts   Counts // in this passage
	// uses is those of a stop word in this document's bodies plus one, or zero if the document lacks it.
	uses    uint16
	stemmed Language // the language of stem, plus one
	// votes says that it is a stop word of more than one letter.
	votes bool
}

// NewAnalyzer returns an analyzer that knows no terms.
func NewAnalyzer() *Analyzer {
	a := &Analyzer{shingles: map[[3]wordHead]uint32{}}
	a.Expect(0)
	return a
}

// Expect makes room for the terms of so many bytes of text, which saves growing step by
// step. It is called before the first Add.
func (a *Analyzer) Expect(bytes int) {
	const bytesPerTerm, most = 200, 1 << 17
	terms := min(bytes/bytesPerTerm, most)
	a.states = slices.Grow(a.states, terms)
	a.table = newTable(terms)
	a.memo.resize(min(max(1<<bits.Len(uint(2*terms)), minMemo), maxMemo))
}

// Term returns the spelling of a term. The caller must not change it.
func (a *Analyzer) Term(n uint32) []byte { return a.table.Term(n) }

// Spellings returns the terms that have a number by now.
func (a *Analyzer) Spellings() Spellings { return a.table.Spellings }

// Add counts text as part of a field of the current passage. A field may come
// in pieces that are cut between words. Add reports what Decoder.Encoded does.
func (a *Analyzer) Add(f Field, text []byte) (encoded bool) {
	a.enter(f)
	written := text
	text, encoded = a.decoder.Decode(written)
	if encoded {
		a.AddOpaque()
	}
	a.addRuns(text)
	fused := func(term []byte, _, _ int) { a.countLater(term) }
	a.splitter.fuseNumbers(text, fused)
	second := hasSecondReading(text)
	if second { // Without one, no word follows an escape or is divided.
		for start, end := range AfterEscapes(text) {
			a.split(text[start:end], a.countLater)
		}
		a.splitter.fuseWords(text, fused)
	}
	a.addShingles(written, text, encoded, second)
	return encoded || second
}

func (a *Analyzer) addRuns(text []byte) {
	// The last edges are of no chunk. They spare addChunks a test for the end.
	a.edges = append(chunk.AppendEdges(a.edges[:0], text), -1, -1)
	for edges := a.edges; len(edges) > 2; {
		n := min(len(edges)-2, 2*lookAhead)
		a.addChunks(text, edges[:n+2])
		edges = edges[n:]
	}
}

// addChunks counts up to lookAhead chunks, given their edges and the next one's.
// What is hard to predict about a chunk is sorted into lists without a branch, since
// wrong guesses would take the processor longer than the work.
func (a *Analyzer) addChunks(text []byte, edges []int32) {
	var keys [lookAhead]pair
	var joined [lookAhead]uint8
	short, bigrams := 0, 0
	for i := 0; i+3 < len(edges); i += 2 {
		start, end := int(edges[i]), int(edges[i+1])
		switch size := end - start; {
		case size <= 16 && start+16 <= len(text):
			keys[short%lookAhead] = loadPair(text[start:]).first(size)
			short++
		case size <= 16:
			keys[short%lookAhead] = chunkKey(text, start, end)
			short++
		default:
			a.lengths[a.field] += a.split(text[start:end], a.countLater)
		}
		if end < len(text) {
			next := text[end]
			joined[bigrams%lookAhead] = uint8(i)
			bigrams += one(joiners[next]) & one(int(edges[i+2]) == end+1)
			if next == '+' || next == '#' {
				a.addSigned(text, start, end)
			}
		}
	}
	a.addKeys(keys[:short])
	for _, i := range joined[:bigrams] {
		start, joiner, end := int(edges[i]), int(edges[i+1]), int(edges[i+3])
		a.addBigram(text, max(start, joiner-BigramSide), joiner, min(end, joiner+1+BigramSide))
	}
}

// one compiles to no branch.
func one(is bool) int {
	if is {
		return 1
	}
	return 0
}

func (a *Analyzer) addSigned(text []byte, start, end int) {
	var last Run
	for last = range Runs(text[start:end]) {
	}
	if start+last.End == end {
		if signed := SignedAt(text, start+last.Start, end); signed != nil {
			a.countLater(signed)
		}
	}
}

// AddOpaque gives the current passage the term Opaque.
func (a *Analyzer) AddOpaque() { a.countLater([]byte(Opaque)) }

// AddTerm gives a field of the current passage a term as it is, which adds nothing to its length.
func (a *Analyzer) AddTerm(f Field, term []byte) {
	a.enter(f)
	a.countLater(term)
}

func (a *Analyzer) enter(f Field) {
	if f != a.field {
		a.settle()
		a.field = f
	}
}

// addKeys counts short chunks in the memo.
func (a *Analyzer) addKeys(keys []pair) {
	m := &a.memo
	if (m.filled+lookAhead)*2 > len(m.slots) {
		a.settle()
		m.makeRoom()
	}
	var homes [lookAhead]uint32
	m.locate(keys, &homes)
	slots, used := m.slots, len(m.touched)
	touched := slices.Grow(m.touched, lookAhead)[:used+lookAhead]
	for n, key := range keys {
		i := homes[n%lookAhead]
		if slots[i].key != key {
			if i = m.find(key, i); slots[i].key.low == 0 {
				slots[i] = memoSlot{key: key, terms: a.learn(key)}
			}
		}
		touched[used] = i
		used += one(slots[i].count == 0)
		slots[i].count++
	}
	m.touched = touched[:used]
}

// learn works out a new key's terms, and returns them as its slot keeps them.
func (a *Analyzer) learn(key pair) uint32 {
	m := &a.memo
	m.filled++
	at := len(m.terms)
	m.terms = append(m.terms, 0, 0)
	raw := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(a.scratch[:0], key.low), key.high)
	a.scratch = raw[:usedBytes(key.low)+usedBytes(key.high)]
	length := a.split(a.scratch, func(term []byte) { m.terms = append(m.terms, a.number(term)) })
	if terms := m.terms[at+2:]; length == 1 && len(terms) == 1 {
		m.terms = m.terms[:at]
		return terms[0] | oneWord
	}
	m.terms[at], m.terms[at+1] = length, uint32(len(m.terms)-at-2)
	return uint32(at)
}

func usedBytes(x uint64) int { return (bits.Len64(x) + 7) / 8 }

// split gives each term of a chunk to found, and returns its length in words.
func (a *Analyzer) split(text []byte, found func(term []byte)) (length uint32) {
	emit := func(term []byte, kind Kind, _, _ int) {
		found(term)
		if kind.counts() {
			length++
		}
	}
	if isASCII(text) {
		a.splitter.Split(text, Run{End: len(text), Class: Spaced}, emit)
		return length
	}
	for run := range Runs(text) {
		a.splitter.Split(text, run, emit)
	}
	return length
}

func (a *Analyzer) number(term []byte) uint32 { return a.numberHashed(term, a.table.hash(term)) }

func (a *Analyzer) numberHashed(term []byte, hash uint64) uint32 {
	n, added := a.table.number(term, hash)
	if added {
		var state termState
		if term[0] >= 'a' {
			state.stopWord = stopWords[string(term)]
			state.votes = state.stopWord != 0 && len(term) > 1
		}
		a.states = append(roomFor(a.states, 1), state)
	}
	return n
}

func (a *Analyzer) count(term, uses uint32) {
	state := &a.states[term]
	if state.counts == 0 {
		a.present = append(a.present, term)
	}
	if sum := uint32(state.counts) + uses; a.field == Body && sum <= uint32(BodyOnly) {
		state.counts = Counts(sum)
	} else {
		state.counts = state.counts.add(a.field, uses)
	}
}

// settle moves the counts of the queue and the memo to the terms.
func (a *Analyzer) settle() {
	a.countQueued()
	for _, i := range a.memo.touched {
		slot := &a.memo.slots[i]
		if slot.terms&oneWord != 0 {
			a.lengths[a.field] += slot.count
			a.count(slot.terms&^oneWord, slot.count)
		} else {
			entry := a.memo.terms[slot.terms:]
			a.lengths[a.field] += entry[0] * slot.count
			for _, term := range entry[2 : 2+entry[1]] {
				a.count(term, slot.count)
			}
		}
		slot.count = 0
	}
	a.memo.touched = a.memo.touched[:0]
}
