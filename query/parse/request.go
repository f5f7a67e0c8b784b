package parse

import (
	"slices"
	"strings"

	"inseam/indexer/analysis"
)

const (
	// requestWeight is that of a word which says how a question asks, and not about what.
	// Such a word is rare in most documents, and so would weigh much.
	requestWeight = 0.35
	// A query of fewer tokens is taken for keywords.
	shortestRequest = 4
)

var (
	requestOpeners = strings.Fields(`what why how who when where which did does do is was are were
		summarize summarise explain describe tell list find show`)
	requestWords = strings.Fields(`summarize summarise summary explain describe tell
		discuss discussed discussing discussion discussions say says said talk talked talking
		think thinks thought mention mentioned opinion opinions regarding concerning towards`)
)

// isRequest reports whether a query starts as an English question or command does.
func isRequest(tokens []analysis.Token) bool {
	return len(tokens) >= shortestRequest && slices.Contains(requestOpeners, tokens[0].Term)
}

// requestShare is 1 for all but the words that frame a request, as in "what did Ada say about".
func (p *Plan) requestShare(in Piece, t analysis.Token) float64 {
	if p.request && !in.quoted && t.Kind == analysis.Word && slices.Contains(requestWords, t.Term) {
		return requestWeight
	}
	return 1
}
