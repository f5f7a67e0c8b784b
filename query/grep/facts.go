package grep

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"inseam/indexer"
	"inseam/indexer/analysis"
)

const (
	// A shorter piece of a word is in too many to be worth looking up.
	minPiece = 3
	// Looking for more literals than this is slower than the expression itself.
	maxLiterals = 16
)

// facts hold for every match of an expression.
type facts struct {
	need     indexer.Need
	literals []string // it has one of these
	fold     bool
	words    []string // it has all of these, as whole words in ASCII
	lineFeed bool
}

func (f *facts) shortest() int {
	if len(f.literals) == 0 {
		return 0
	}
	return len(slices.MinFunc(f.literals, func(a, b string) int { return len(a) - len(b) }))
}

func examine(re *syntax.Regexp) (f facts) {
	switch re.Op {
	case syntax.OpLiteral:
		return examineLiteral(re)
	case syntax.OpCapture, syntax.OpPlus:
		return examine(re.Sub[0])
	case syntax.OpRepeat:
		if re.Min > 0 {
			return examine(re.Sub[0])
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			part := examine(sub)
			if part.need.Op == indexer.AllOf {
				f.need.Of = append(f.need.Of, part.need.Of...)
			} else {
				f.need.Of = append(f.need.Of, part.need)
			}
			f.words, f.lineFeed = append(f.words, part.words...), f.lineFeed || part.lineFeed
			if part.shortest() > f.shortest() {
				f.literals, f.fold = part.literals, part.fold
			}
		}
	case syntax.OpAlternate:
		return examineChoice(re.Sub)
	}
	return f
}

func examineChoice(choices []*syntax.Regexp) facts {
	f := facts{need: indexer.Need{Op: indexer.AnyOf}}
	anyTerms, anyText := false, false
	for _, choice := range choices {
		part := examine(choice)
		f.need.Of, f.literals, f.fold = append(f.need.Of, part.need), append(f.literals, part.literals...), f.fold || part.fold
		anyTerms, anyText = anyTerms || part.need.Always(), anyText || len(part.literals) == 0
	}
	if anyTerms {
		f.need = indexer.Need{}
	}
	if anyText || len(f.literals) > maxLiterals {
		f.literals = nil
	}
	return f
}

func examineLiteral(re *syntax.Regexp) facts {
	text := string(re.Rune)
	f := facts{fold: re.Flags&syntax.FoldCase != 0, lineFeed: strings.Contains(text, "\n")}
	if f.fold {
		text = strings.Map(lowerCase, text)
	}
	// U+FFFD also matches bytes that are not UTF-8, and only ASCII is folded quickly.
	for piece := range strings.FieldsFuncSeq(string(re.Rune), func(r rune) bool {
		return r == utf8.RuneError || f.fold && r >= utf8.RuneSelf
	}) {
		if len(piece) > f.shortest() {
			f.literals = []string{piece}
		}
	}
	f.addRuns([]byte(text))
	return f
}

// lowerCase leaves the Turkish İ and ı alone. They match no ASCII letter, so a
// document that has them lacks the bigrams that an i would make.
func lowerCase(r rune) rune {
	if r == 'İ' || r == 'ı' {
		return r
	}
	return unicode.ToLower(unicode.ToUpper(r))
}

// addRuns adds what a literal tells of a document's terms. A run at either end
// of it is open there: it may be only a piece of the document's.
func (f *facts) addRuns(text []byte) {
	last := analysis.Run{End: -2}
	for run := range analysis.Runs(text) {
		openLeft, openRight := run.Start == 0, run.End == len(text)
		raw := text[run.Start:run.End]
		if run.Start == last.End+1 && analysis.Joins(text[last.End]) {
			left := text[last.Start:last.End]
			if (last.Start > 0 || len(left) >= analysis.BigramSide) && (!openRight || len(raw) >= analysis.BigramSide) {
				f.addPiece(string(analysis.AppendBigram(nil, left, raw)), false, false)
			}
		}
		last = run
		if !openLeft && !openRight && text[run.Start-1] < utf8.RuneSelf && utf8.RuneCount(raw) == len(raw) {
			f.words = append(f.words, string(raw))
		}
		raw = settled(raw, openLeft, openRight)
		if run.Class == analysis.Spaced {
			f.addPiece(string(analysis.AppendFolded(nil, raw)), openLeft, openRight)
			continue
		}
		for _, t := range analysis.Tokens(raw) {
			f.addPiece(t.Term, false, false)
		}
	}
}

// settled drops the characters at a run's open ends that could combine with
// their neighbours in a document, and so fold to something else.
func settled(run []byte, openLeft, openRight bool) []byte {
	if openLeft {
		first := norm.NFKC.FirstBoundary(run)
		if first < 0 {
			return nil
		}
		run = run[first:]
	}
	if openRight && len(run) > 0 && run[len(run)-1] >= utf8.RuneSelf {
		run = run[:max(0, norm.NFKC.LastBoundary(run))]
	}
	return run
}

func (f *facts) addPiece(text string, openLeft, openRight bool) {
	op := indexer.HasTerm
	switch {
	case text == "", len(text) < minPiece && (openLeft || openRight):
		return
	case openLeft && openRight:
		op = indexer.HasInfix
	case openLeft:
		op = indexer.HasSuffix
	case openRight:
		op = indexer.HasPrefix
	}
	f.need.Of = append(f.need.Of, indexer.Need{Op: op, Text: text})
}
