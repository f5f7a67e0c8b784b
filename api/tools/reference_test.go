package tools_test

import (
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"inseam/api/mcp"
	"inseam/api/ops"
	"inseam/api/tools"
)

var update = flag.Bool("update", false, "rewrite docs/tools.md from the definitions")

const (
	referenceFile = "../../docs/tools.md"
	marker        = "<!-- The rest is generated: go test ./api/tools -update -->\n"
)

func TestTheReferenceFollowsTheDefinitions(t *testing.T) {
	present, err := os.ReadFile(referenceFile)
	if err != nil {
		t.Fatal(err)
	}
	var page strings.Builder
	introduction, _, _ := strings.Cut(string(present), marker)
	page.WriteString(introduction + marker)
	results := map[reflect.Type]string{}
	for _, tool := range tools.All(new(ops.Service)) {
		describe(&page, tool.Name, tool, results)
	}
	for _, tool := range tools.Research(new(ops.Service)) {
		describe(&page, tool.Name+" at /mcp/research", tool, results)
	}
	if *update {
		if err := os.WriteFile(referenceFile, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if page.String() != string(present) {
		t.Error("docs/tools.md is out of date; run go test ./api/tools -update")
	}
}

// describe writes a tool's section. results has the first tool with each type of result.
func describe(page *strings.Builder, heading string, tool *tools.Tool, results map[reflect.Type]string) {
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n", heading, tool.Description)
	for _, p := range tool.Parameters {
		var facts []string
		switch {
		case p.Type == "integer":
			facts = append(facts, string(p.Minimum+"–"+p.Maximum))
		case p.Type != "string":
			facts = append(facts, p.Type)
		}
		if p.Required {
			facts = append(facts, "required")
		} else if p.Default != "" {
			facts = append(facts, "default "+string(p.Default))
		}
		line := "- `" + p.Name + "`"
		if facts != nil {
			line += " (" + strings.Join(facts, ", ") + ")"
		}
		fmt.Fprintln(page, strings.TrimSuffix(line+": "+strings.ReplaceAll(p.Description, "*", `\*`), ": "))
	}
	if first, known := results[tool.Result]; known {
		fmt.Fprintf(page, "\nResult: as of `%s`.\n", first)
		return
	}
	results[tool.Result] = tool.Name
	fmt.Fprintf(page, "\nResult: `%s`\n", shape(tool.Result))
}

func TestDefinitionsAreSmallAndPlain(t *testing.T) {
	text, err := json.Marshal(mcp.Definitions(tools.All(new(ops.Service))))
	if err != nil {
		t.Fatal(err)
	}
	if len(text) >= 14_000 {
		t.Errorf("the definitions take %d bytes of every agent's context", len(text))
	}
	for _, rejected := range []string{"null", "oneOf", "anyOf", `"type":""`} {
		if strings.Contains(string(text), rejected) {
			t.Errorf("some clients reject a schema with %s", rejected)
		}
	}
}

// shape sketches the JSON of a type, with ? after what may be absent.
func shape(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Pointer:
		return shape(t.Elem())
	case t.Kind() == reflect.Slice:
		return "[" + cmp.Or(shape(t.Elem()), "…") + "]"
	case t.Kind() == reflect.Map:
		return "{NAME: " + shape(t.Elem()) + "}"
	case t.Kind() != reflect.Struct || t == reflect.TypeFor[time.Time]():
		return ""
	}
	var fields []string
	for _, field := range reflect.VisibleFields(t) {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		if name == "" || name == "-" {
			continue
		}
		if options != "" {
			name += "?"
		}
		if inner := shape(field.Type); inner != "" {
			name += ": " + inner
		}
		fields = append(fields, name)
	}
	return "{" + strings.Join(fields, ", ") + "}"
}
