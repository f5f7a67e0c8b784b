package schema

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/cespare/xxhash/v2"

	"inseam/indexer/analysis"
	"inseam/storage/model"
)

// maxTerm is the length from which a term is a hash, since engines cut long ones.
const maxTerm = 120

func term(name, key string) string {
	text := name + ":" + key
	if len(text) >= maxTerm || strings.ContainsFunc(text, func(r rune) bool { return r < ' ' }) {
		sum := sha256.Sum256([]byte(text))
		text = hex.EncodeToString(sum[:12])
	}
	return analysis.FieldMark + text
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

// DefinitionTerm returns the term of the passages that define a name. It is 48 bits of a
// hash, since source code has more and longer names than words, and a dictionary pays by
// the byte. Among five million names, one search in fifty million finds another's too.
func DefinitionTerm(name string) string {
	var hash [8]byte
	binary.LittleEndian.PutUint64(hash[:], xxhash.Sum64String(fold(BareName(name))))
	return string(base64.RawURLEncoding.AppendEncode([]byte(analysis.FieldMark+"="), hash[:6]))
}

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
