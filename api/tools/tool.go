// Package tools defines what agents can call: each tool's name, description and
// arguments, and the operation behind it. The schemas that clients see, the
// checks on arguments and the reference in the manual all come from these
// definitions.
package tools

import (
	"context"
	"reflect"
	"slices"
	"strings"

	"inseam/api/ops"
	"inseam/storage/model"
)

// Effect is what a tool does to documents.
type Effect uint8

// The effects.
const (
	// Looks changes nothing.
	Looks Effect = iota
	// Scans changes nothing, but may take long.
	Scans
	// Adds changes documents without replacing any.
	Adds
	// Replaces may overwrite or delete.
	Replaces
)

// ReadOnly reports whether no document changes.
func (e Effect) ReadOnly() bool { return e <= Scans }

// Tool is one thing that an agent can call.
type Tool struct {
	Name, Title, Description string
	Effect                   Effect
	Parameters               []Parameter
	Result                   reflect.Type

	call func(context.Context, ops.Caller, any) (any, error)
}

func define[In, Out any](name, title string, effect Effect, run func(context.Context, ops.Caller, In) (Out, error), description string) *Tool {
	t := &Tool{Name: name, Title: title, Description: description, Effect: effect}
	t.Parameters, t.Result = parametersOf(reflect.TypeFor[In]()), reflect.TypeFor[Out]()
	t.call = func(ctx context.Context, c ops.Caller, arguments any) (any, error) {
		var in In
		if err := t.decode(arguments, reflect.ValueOf(&in).Elem()); err != nil {
			return nil, err
		}
		return run(ctx, c, in)
	}
	return t
}

// Call checks the arguments, which are decoded JSON, and runs the tool. The result encodes as a JSON object.
func (t *Tool) Call(ctx context.Context, c ops.Caller, arguments any) (any, error) {
	return t.call(ctx, c, arguments)
}

// Set is the tools of one endpoint.
type Set []*Tool

// Find returns a tool, or an error that names those there are.
func (s Set) Find(name string) (*Tool, error) {
	if i := slices.IndexFunc(s, func(t *Tool) bool { return t.Name == name }); i >= 0 {
		return s[i], nil
	}
	names := make([]string, len(s))
	for i, t := range s {
		names[i] = t.Name
	}
	return nil, model.Invalid.Errorf("there is no tool %.80q; the tools are %s", name, strings.Join(names, ", "))
}
