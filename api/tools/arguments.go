package tools

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"inseam/storage/model"
)

// largest is the greatest number that an argument without a limit may be.
const largest = 1 << 48

// Parameter is one argument of a tool. It is read from the tags of a field of
// the operation's input: json (required unless omitempty), doc, range, default.
type Parameter struct {
	Name     string `json:"-"`
	Required bool   `json:"-"`
	field    int

	Type        string          `json:"type"`
	Items       json.RawMessage `json:"items,omitempty"`
	Minimum     json.Number     `json:"minimum,omitempty"`
	Maximum     json.Number     `json:"maximum,omitempty"`
	Default     json.Number     `json:"default,omitempty"`
	Description string          `json:"description,omitempty"`
}

var jsonTypes = map[reflect.Kind]string{
	reflect.String: "string", reflect.Pointer: "string", reflect.Int: "integer", reflect.Bool: "boolean", reflect.Slice: "array",
}

func parametersOf(input reflect.Type) []Parameter {
	var list []Parameter
	for field := range input.Fields() {
		if !field.IsExported() {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		least, most, _ := strings.Cut(field.Tag.Get("range"), "-")
		p := Parameter{
			Name: name, Required: options == "", field: field.Index[0], Type: jsonTypes[field.Type.Kind()],
			Minimum: json.Number(least), Maximum: json.Number(most),
			Default: json.Number(field.Tag.Get("default")), Description: field.Tag.Get("doc"),
		}
		if p.Type == "array" {
			p.Items = json.RawMessage(`{"type":"string"}`)
		}
		list = append(list, p)
	}
	return list
}

// Schema is the JSON Schema of a tool's arguments, in the plain form that every
// client accepts.
type Schema struct {
	Type                 string               `json:"type"`
	Properties           map[string]Parameter `json:"properties"`
	Required             []string             `json:"required,omitempty"`
	AdditionalProperties bool                 `json:"additionalProperties"`
}

// Schema describes the tool's arguments.
func (t *Tool) Schema() Schema {
	schema := Schema{Type: "object", Properties: map[string]Parameter{}}
	for _, p := range t.Parameters {
		schema.Properties[p.Name] = p
		if p.Required {
			schema.Required = append(schema.Required, p.Name)
		}
	}
	return schema
}

// decode checks arguments and stores them in input. A null is an absent argument.
func (t *Tool) decode(arguments any, input reflect.Value) error {
	given, isObject := arguments.(map[string]any)
	if arguments != nil && !isObject {
		return model.Invalid.Errorf("the arguments must be a JSON object; %s", t.usage())
	}
	var missing string
	for _, p := range t.Parameters {
		value := given[p.Name]
		delete(given, p.Name)
		switch {
		case value != nil && !p.store(value, input.Field(p.field)):
			return model.Invalid.Errorf("%s must be %s", p.Name, p.expects())
		case value == nil && p.Required:
			missing = p.Name
		}
	}
	if len(given) > 0 {
		return model.Invalid.Errorf("unknown argument %.80q; %s", slices.Min(slices.Collect(maps.Keys(given))), t.usage())
	}
	if missing != "" {
		return model.Invalid.Errorf("%s is required; %s", missing, t.usage())
	}
	return nil
}

func (t *Tool) usage() string {
	if len(t.Parameters) == 0 {
		return t.Name + " takes no arguments"
	}
	names := make([]string, len(t.Parameters))
	for i, p := range t.Parameters {
		names[i] = p.Name
	}
	return t.Name + " takes " + strings.Join(names, ", ")
}

// expects says in words what the argument may be.
func (p *Parameter) expects() string {
	switch {
	case p.Type == "array":
		return "a list of strings"
	case p.Type == "boolean":
		return "true or false"
	case p.Type == "string":
		return "a string"
	case p.Maximum == "":
		return "a whole number from " + string(p.Minimum)
	}
	return "a whole number from " + string(p.Minimum) + " to " + string(p.Maximum)
}

// store sets field, and reports whether value has the right type and range.
func (p *Parameter) store(value any, field reflect.Value) (ok bool) {
	switch field := field.Addr().Interface().(type) {
	case *string:
		*field, ok = value.(string)
	case **string:
		*field = new(string)
		**field, ok = value.(string)
	case *bool:
		*field, ok = value.(bool)
	case *int:
		n, isNumber := value.(float64)
		*field, ok = int(n), isNumber && n == math.Trunc(n) && n >= bound(p.Minimum, 0) && n <= bound(p.Maximum, largest)
	case *[]string:
		var items []any
		items, ok = value.([]any)
		for _, item := range items {
			text, isText := item.(string)
			*field, ok = append(*field, text), ok && isText
		}
	}
	return ok
}

func bound(n json.Number, otherwise float64) float64 {
	if limit, err := strconv.Atoi(string(n)); err == nil {
		return float64(limit)
	}
	return otherwise
}
