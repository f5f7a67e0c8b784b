package analysis

import "slices"

// shortNote is a length in words.
const shortNote = 50

// Posting is a term of one passage. Analyzer.Term spells it.
type Posting struct {
	Term   uint32
	Counts Counts
}

// Passage is an analysed passage.
type Passage struct {
	Postings []Posting
	Lengths  Lengths
	// Bigrams is empty unless the analyzer was told to FilterBigrams.
	Bigrams BigramFilter
}

// Document is an analysed document, which has at least one passage.
type Document struct {
	Passages []Passage
	Language Language
	Pairs    PairFilter
}

// Lengths returns the lengths of the whole document.
func (d *Document) Lengths() Lengths {
	lengths := d.Passages[0].Lengths
	for _, p := range d.Passages[1:] {
		lengths[Body] += p.Lengths[Body]
	}
	return lengths
}

// unstemmed is the passages of the current document, whose language is not known yet.
type unstemmed struct {
	postings  []Posting
	bigrams   []byte
	passages  []passageEnd
	stopWords []uint32 // those that vote
	readings  readings
	pairs     pairSet
}

// passageEnd says where a passage's part of the postings and bigram filters ends.
type passageEnd struct {
	postings, bigrams int
	lengths           Lengths
}

// Shared is the start of a passage, kept for the document's others.
type Shared struct {
	postings []Posting
	lengths  [Fields]uint32
	bigrams  []BigramHash
}

// Share returns what the current passage has so far.
func (a *Analyzer) Share() Shared {
	a.settle()
	s := Shared{postings: make([]Posting, len(a.present)), lengths: a.lengths}
	for n, term := range a.present {
		s.postings[n] = Posting{term, a.states[term].counts}
	}
	if a.bigrams != nil {
		s.bigrams = slices.Clone(a.bigrams.hashes)
	}
	return s
}

// StartWith starts a passage as the one that was shared, without analysing that text again.
func (a *Analyzer) StartWith(s Shared) {
	for _, p := range s.postings {
		a.addDerived(p.Term, p.Counts)
	}
	for _, h := range s.bigrams {
		a.bigrams.add(h)
	}
	a.lengths = s.lengths
}

// EndPassage ends the current passage of the current document.
func (a *Analyzer) EndPassage() {
	a.settle()
	u := &a.unstemmed
	states, first := a.states, len(u.postings)
	u.postings = roomFor(u.postings, len(a.present))[:first+len(a.present)]
	postings := u.postings[first:]
	for n, term := range a.present {
		state := &states[term]
		if state.votes {
			if state.uses == 0 {
				u.stopWords, state.uses = append(u.stopWords, term), 1
			}
			state.uses = min(state.uses+uint16(state.counts&BodyOnly), MaxUses+1)
		}
		postings[n], state.counts = Posting{term, state.counts}, 0
	}
	if a.bigrams != nil {
		u.bigrams = a.bigrams.appendFilter(u.bigrams)
	}
	u.passages = append(u.passages, passageEnd{len(u.postings), len(u.bigrams), Lengths(a.lengths[:])})
	a.present, a.lengths = a.present[:0], [Fields]uint32{}
}

// Finish ends the current document, and its last passage if that has terms. It
// returns the terms with their stems, in memory that is the caller's.
func (a *Analyzer) Finish() Document {
	u := &a.unstemmed
	a.settle()
	if len(a.present) > 0 || len(u.passages) == 0 {
		a.EndPassage()
	}
	d := Document{Passages: make([]Passage, len(u.passages)), Language: a.language(), Pairs: u.pairs.filter()}
	bigrams := append([]byte(nil), u.bigrams...)
	var last passageEnd
	for n, end := range u.passages {
		d.Passages[n] = a.stemPassage(u.postings[last.postings:end.postings], end.lengths, d.Language)
		d.Passages[n].Bigrams, last = bigrams[last.bigrams:end.bigrams], end
	}
	u.postings, u.bigrams, u.passages = u.postings[:0], u.bigrams[:0], u.passages[:0]
	u.readings = readings{}
	for _, term := range u.stopWords {
		a.states[term].uses = 0
	}
	u.stopWords = u.stopWords[:0]
	return d
}

func (a *Analyzer) language() Language {
	u := &a.unstemmed
	var votes languageVotes
	for _, term := range u.stopWords {
		votes.add(a.states[term].stopWord, int(a.states[term].uses)-1)
	}
	length := 0
	for _, p := range u.passages {
		length += int(p.lengths[Body])
	}
	winner := votes.winner(length)
	// A short note or the name of a scan may have no stop words to tell by.
	if winner == English && length < shortNote && votes.uses[English] == 0 &&
		slices.ContainsFunc(u.postings, func(p Posting) bool { return isGermanCompound(a.Term(p.Term)) }) {
		return German
	}
	return winner
}

// stemPassage adds the stems and parts to a passage's words, and takes the stop words out of its lengths.
func (a *Analyzer) stemPassage(words []Posting, lengths Lengths, l Language) Passage {
	// Most words are no stop word and their own stem. They are left out without a branch.
	others, count, compounds := roomFor(a.others[:0], len(words))[:len(words)], 0, l.Compounds()
	for _, word := range words {
		state := &a.states[word.Term]
		others[count] = word
		count += one(state.stopWord.Has(l)) | one(state.stemmed != l+1) | one(state.stem != word.Term) | one(compounds)
	}
	a.others = others
	for _, word := range others[:count] {
		if a.states[word.Term].stopWord.Has(l) {
			for f := range lengths {
				lengths[f] -= min(uint32(word.Counts.In(Field(f))), lengths[f])
			}
		}
		if stem := a.stem(word.Term, l); stem != word.Term {
			a.addDerived(stem, word.Counts)
		}
		if compounds {
			for part := range CompoundParts(string(a.Term(word.Term)), l) {
				a.scratch = append(append(a.scratch[:0], CompoundMark...), part...)
				a.addDerived(a.number(a.scratch), word.Counts)
			}
		}
	}
	postings := append(make([]Posting, 0, len(words)+len(a.present)), words...)
	for _, stem := range a.present {
		postings, a.states[stem].counts = append(postings, Posting{stem, a.states[stem].counts}), 0
	}
	a.present = a.present[:0]
	return Passage{Postings: postings, Lengths: lengths}
}

// addDerived adds to a term's counts, as one more word that has a stem or a part does.
func (a *Analyzer) addDerived(term uint32, counts Counts) {
	if a.states[term].counts == 0 {
		a.present = append(a.present, term)
	}
	a.states[term].counts = a.states[term].counts.Plus(counts)
}

func (a *Analyzer) stem(term uint32, l Language) uint32 {
	if state := &a.states[term]; state.stemmed == l+1 {
		return state.stem
	}
	result := term
	if spelling := a.Term(term); spelling[0] >= 'a' {
		word := string(spelling)
		if stem := StemTerm(word, Stem(word, l), l); stem != "" {
			a.scratch = append(a.scratch[:0], stem...)
			result = a.number(a.scratch)
		}
	}
	a.states[term].stem, a.states[term].stemmed = result, l+1
	return result
}
