package filter

import (
	"context"
	"slices"
	"strings"

	"inseam/indexer"
	"inseam/indexer/schema"
	"inseam/storage"
	"inseam/storage/model"
)

// Documents is what one caller may search, at one moment.
type Documents struct {
	Access  *model.Access
	Index   indexer.View
	Catalog *storage.View
	// Directory turns addresses into hosts.
	Directory *model.Directory
}

// withAny returns up to limit records that have one of some terms.
func (d Documents) withAny(ctx context.Context, terms []string, limit int) (records []*model.Record, err error) {
	seen := map[model.RecordID]bool{}
	// An engine may pass over the terms of a long list.
	for some := range slices.Chunk(terms, 100) {
		ids, err := d.Index.Candidates(ctx, indexer.Filter{Need: has(indexer.AnyOf, some)}, 0, limit)
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			if seen[id] || len(records) == limit {
				continue
			}
			seen[id] = true
			if r, err := d.record(id); err != nil {
				return nil, err
			} else if r != nil {
				records = append(records, r)
			}
		}
	}
	return records, nil
}

// record returns nil for one that is gone, or has moved out of reach.
func (d Documents) record(id model.RecordID) (*model.Record, error) {
	r, err := d.Catalog.Record(id)
	if r == nil || r.Network != d.Access.Network || !d.Access.Allows(model.Search, r.Space()) {
		return nil, err
	}
	return r, nil
}

func has(op indexer.Op, terms []string) indexer.Need {
	need := indexer.Need{Op: op}
	for _, term := range terms {
		need.Of = append(need.Of, indexer.Need{Op: indexer.HasTerm, Text: term})
	}
	return need
}

// Condition is all the filters of a query.
type Condition struct {
	Groups []Group
	// Need narrows the documents in the index, and may pass too many. It has a part for each group.
	Need  indexer.Need
	tests []func(*model.Record) bool
}

// Holds reports whether a record that meets Need passes every filter.
func (c *Condition) Holds(r *model.Record) bool {
	return !slices.ContainsFunc(c.tests, func(passes func(*model.Record) bool) bool { return !passes(r) })
}

// criterion is what a filter asks for, apart from its sign.
type criterion struct {
	need indexer.Need
	// exact says that all which meets need matches.
	exact bool
	// matches is nil where only the index can tell.
	matches func(*model.Record) bool
}

// NewCondition looks up what some filters need to know: the mails of a thread, and
// where links lead.
func NewCondition(ctx context.Context, in Documents, groups []Group) (*Condition, error) {
	c := &Condition{Groups: groups}
	for _, group := range groups {
		either := indexer.Need{Op: indexer.AnyOf}
		var tests []func(*model.Record) bool
		for _, f := range group {
			one, err := in.criterion(ctx, f)
			if err != nil {
				return nil, err
			}
			either.Of = append(either.Of, one.signed(f.Not))
			if one.matches != nil {
				tests = append(tests, func(r *model.Record) bool { return one.matches(r) != f.Not })
			}
		}
		c.Need.Of = append(c.Need.Of, either)
		if len(tests) == len(group) {
			c.tests = append(c.tests, func(r *model.Record) bool {
				return slices.ContainsFunc(tests, func(passes func(*model.Record) bool) bool { return passes(r) })
			})
		} else if tests != nil {
			return nil, model.Invalid.Errorf("OR joins defines: only with another defines:; search for each in turn")
		}
	}
	return c, nil
}

// Unmet returns the first group that no document passes even alone, or nil. It only
// explains an empty answer, so a failure to find out is nil too.
func (c *Condition) Unmet(ctx context.Context, index indexer.View) Group {
	for n, need := range c.Need.Of {
		if ids, err := index.Candidates(ctx, indexer.Filter{Need: need}, 0, 1); err == nil && len(ids) == 0 {
			return c.Groups[n]
		}
	}
	return nil
}

// signed returns what the index can check of a filter.
func (c criterion) signed(not bool) indexer.Need {
	switch {
	case !not:
		return c.need
	case c.exact:
		return indexer.Need{Op: indexer.NoneOf, Of: []indexer.Need{c.need}}
	}
	return indexer.Need{}
}

func (d Documents) criterion(ctx context.Context, f Filter) (criterion, error) {
	switch f.Field {
	case schema.LinksTo:
		return d.linksTo(ctx, f.Value)
	case schema.Thread:
		threads, err := d.joinedThreads(ctx, f.Value)
		return anyValue(schema.Named(f.Field), threads...), err
	case schema.Type:
		f.Value = strings.TrimLeft(f.Value, "*.")
	case schema.Defines:
		return criterion{need: has(indexer.AllOf, []string{schema.DefinitionTerm(f.Value)}), exact: true}, nil
	}
	return anyValue(schema.Named(f.Field), f.Value), nil
}

// anyValue is met by the documents that have one of some values in a field.
func anyValue(field schema.Field, wanted ...string) criterion {
	c := criterion{need: indexer.Need{Op: indexer.AnyOf}, exact: true}
	for _, want := range wanted {
		if terms, exact := field.Terms(want); terms != nil {
			c.need.Of, c.exact = append(c.need.Of, has(indexer.AllOf, terms)), c.exact && exact
		}
	}
	c.matches = func(r *model.Record) bool {
		return slices.ContainsFunc(field.Values(r), func(value string) bool {
			return slices.ContainsFunc(wanted, func(want string) bool { return field.Matches(value, want) })
		})
	}
	return c
}
