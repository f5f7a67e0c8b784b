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
	for _, tool := range tools.All(new(ops.Service)) {
		describe(&page, tool.Name, tool)
	}
	for _, tool := range tools.Research(new(ops.Service)) {
		describe(&page, tool.Name+" at /mcp/research", tool)
	}
	if *update {
		if err := os.WriteFile(referenceFile, []byte(page.String()), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if page.String() != string(present) {
		t.Error("docs/tools.md is out of date; run go test ./api/tools -update")
	}
}

func describe(page *strings.Builder, heading string, tool *tools.Tool) {
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n", heading, tool.Description)
	if len(tool.Parameters) > 0 {
		page.WriteString("| Argument | Takes | |\n|---|---|---|\n")
		for _, p := range tool.Parameters {
			takes := p.Expects()
			if p.Required {
				takes += "; required"
			} else if p.Default != "" {
				takes += "; default " + string(p.Default)
			}
			fmt.Fprintf(page, "| `%s` | %s | %s |\n", p.Name, takes, strings.ReplaceAll(cmp.Or(p.Description, " "), "*", `\*`))
		}
		page.WriteString("\n")
	}
	fmt.Fprintf(page, "Result: `%s`\n", shape(tool.Result))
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
