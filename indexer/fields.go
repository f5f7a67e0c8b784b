package indexer

import (
	"regexp"
	"strings"

	"inseam/indexer/analysis"
	"inseam/indexer/outline"
	"inseam/indexer/schema"
	"inseam/storage/model"
)

// fieldTerms adds a document's fields to its passages, one after another.
type fieldTerms struct {
	record      *model.Record
	definitions []outline.Definition // those that are still to come
	aliases     []string
	// weight is the field in which a definition counts.
	weight analysis.Field
	term   []byte
}

var testPath = regexp.MustCompile(`(^|[/_.-])(tests?|spec|mocks?|testdata)([/_.-])|[a-z]Tests?\.`)

// IsTest reports whether a record is source code that tests other code.
func IsTest(r *model.Record) bool {
	// Each match of testPath has one of these, with "est" for test and Test. The expression
	// alone would take a hundredth of the time of indexing.
	hinted := strings.Contains(r.Path, "est") || strings.Contains(r.Path, "spec") || strings.Contains(r.Path, "mock")
	return hinted && outline.HasDefinitions(r.Mime) && testPath.MatchString(r.Path)
}

func newFieldTerms(r *model.Record, o *outline.Outline) *fieldTerms {
	t := &fieldTerms{record: r, definitions: o.Definitions, aliases: r.Fields.Values(schema.Alias)}
	// A test's stand-in of the same name comes after the real one.
	if IsTest(r) {
		t.weight = analysis.Boilerplate
	}
	return t
}

func (t *fieldTerms) add(a *analysis.Analyzer, passage outline.Span) {
	if passage.Start == 0 {
		schema.EachTerm(t.record, func(term string) { a.AddTerm(analysis.Body, []byte(term)) })
		for _, alias := range t.aliases {
			a.Add(analysis.Title, []byte(alias))
		}
	}
	for ; len(t.definitions) > 0 && t.definitions[0].Start < passage.End; t.definitions = t.definitions[1:] {
		t.term = schema.AppendDefinitionTerm(t.term[:0], t.definitions[0].Name)
		a.AddTerm(t.weight, t.term)
	}
}
