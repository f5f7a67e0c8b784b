package schema

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"unicode"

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

// AppendDefinitionTerm appends DefinitionTerm(name), and allocates nothing for a usual name.
func AppendDefinitionTerm(dst []byte, name string) []byte {
	start := len(dst)
	dst = append(append(dst, analysis.FieldMark+Defines+":"...), name...)
	usual := len(dst)-start < maxTerm
	lowered := dst[len(dst)-len(name):]
	for i, c := range lowered {
		lowered[i] = nameBytes[c]
		usual = usual && lowered[i] != 0
	}
	if !usual {
		return append(dst[:start], DefinitionTerm(name)...)
	}
	return dst
}

// nameBytes maps the ASCII letters, digits and the underscore to lower case, and all else to 0.
var nameBytes = func() (table [256]byte) {
	for _, c := range []byte("_0123456789abcdefghijklmnopqrstuvwxyz") {
		table[c], table[unicode.ToUpper(rune(c))] = c, c
	}
	return table
}()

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
