// Package parse turns a query into a plan: the clauses that the index scores, the
// phrases that a document needs, and the terms that snippets mark.
package parse

import (
	"strings"

	"inseam/indexer/analysis"
)

// Quotation marks, as keyboards and word processors of several languages write them.
var quotes = strings.NewReplacer("“", `"`, "”", `"`, "„", `"`)

// Piece is a stretch of a query that is either all inside quotes or all outside.
type Piece struct {
	text   string
	quoted bool
	// or joins a phrase to the one before it.
	or bool
}

// Split divides a query at its quotes. One that is never closed is punctuation,
// and so are those around no word at all.
func Split(q string) []Piece {
	texts := strings.Split(quotes.Replace(strings.ToValidUTF8(q, " ")), `"`)
	var pieces []Piece
	for i, text := range texts {
		p := Piece{text: text, quoted: i%2 == 1 && i < len(texts)-1 && len(analysis.Tokens([]byte(text))) > 0}
		if n := len(pieces); p.quoted && n >= 2 && pieces[n-2].quoted && strings.TrimSpace(pieces[n-1].text) == "OR" {
			pieces, p.or = pieces[:n-1], true
		}
		pieces = append(pieces, p)
	}
	return pieces
}

// compounds groups tokens into what a person would call words: a run, or all the
// runs of an identifier, a path or an address.
func compounds(tokens []analysis.Token) (groups [][]analysis.Token) {
	start, end := 0, -1
	for i, t := range tokens {
		if t.Start >= end && i > 0 {
			groups, start = append(groups, tokens[start:i]), i
		}
		end = max(end, t.End)
	}
	if len(tokens) > 0 {
		groups = append(groups, tokens[start:])
	}
	return groups
}

// endOf returns where the last of some tokens ends.
func endOf(tokens []analysis.Token) (end int) {
	for _, t := range tokens {
		end = max(end, t.End)
	}
	return end
}
