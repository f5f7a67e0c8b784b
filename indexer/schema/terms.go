package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// maxTerm is the length from which a term is a hash, since engines cut long ones.
const maxTerm = 120

func term(name, key string) string {
	marked := analysis.FieldMark + name + ":" + key
	if text := marked[len(analysis.FieldMark):]; len(text) >= maxTerm || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		sum := sha256.Sum256([]byte(text))
		return analysis.FieldMark + hex.EncodeToString(sum[:12])
	}
	return marked
}

// Terms returns those that a document needs, all of them, to match a filter's value.
// If exact is set, each document that has them matches.
func (f Field) Terms(want string) (terms []string, exact bool) {
	for _, key := range f.comparison.wanted(want) {
		terms = append(terms, term(f.Name, key))
	}
	return terms, f.comparison != asLink && len(terms) == 1
}

// Presence returns terms of which each document that has the field has one.
func (f Field) Presence() []string {
	if f.Of == "" {
		return []string{term("", f.Name)}
	}
	return []string{term(Type, f.Of), term("", f.Name)}
}

// DefinitionTerm returns the term of the passages that define a name.
func DefinitionTerm(name string) string { return term(Defines, fold(BareName(name))) }

// FileTerm returns the term of the documents that a link with this Name may lead to.
func FileTerm(name string) string { return term("/", name) }

// EachTerm visits the terms of a record's fields, some more than once.
func EachTerm(r *model.Record, visit func(term string)) {
	visit(FileTerm(Link(r.Path).Name()))
	for _, name := range Types(r) {
		visit(term(Type, whole(name)))
	}
	for name, value := range r.Fields.All() {
		if name == Type {
			continue
		}
		visit(term("", name))
		for _, key := range Named(name).comparison.offered(value) {
			visit(term(name, key))
		}
	}
}
