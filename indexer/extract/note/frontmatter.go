package note

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"go.yaml.in/yaml/v3"

	"inseam/indexer/schema"
)

// maxFrontMatter is the size past which it gives no fields.
const maxFrontMatter = 32 << 10

// frontMatter adds the keys of a YAML or TOML header, and returns the text after it.
// One that does not parse gives none, as in Obsidian.
func (f *fields) frontMatter(text []byte) (body []byte) {
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	rule := string(bytes.TrimSpace(first))
	if rule != "---" && rule != "+++" {
		return text
	}
	size := 0
	for line := range bytes.Lines(rest[:min(len(rest), maxFrontMatter)]) {
		if string(bytes.TrimRight(line, " \t\r\n")) != rule {
			size += len(line)
			continue
		}
		var table map[string]any
		var tree yaml.Node
		switch {
		case rule == "+++" && toml.Unmarshal(rest[:size], &table) == nil:
			f.toml("", table)
		case rule == "---" && yaml.Unmarshal(rest[:size], &tree) == nil && len(tree.Content) == 1 && tree.Content[0].Kind == yaml.MappingNode:
			f.yaml("", tree.Content[0])
		default:
			return text
		}
		return rest[size+len(line):]
	}
	return text
}

// nested names a key within another, as in project.owner.
func nested(outer, key string) string {
	if len(outer) > maxValue {
		return outer
	}
	return strings.TrimPrefix(outer+"."+schema.Key(key), ".")
}

// yaml takes each value as it is written, so that 1.10 and no stay what they are.
func (f *fields) yaml(key string, n *yaml.Node) {
	flowOfOne := func(n *yaml.Node) bool {
		return n.Kind == yaml.SequenceNode && n.Style == yaml.FlowStyle && len(n.Content) == 1
	}
	switch {
	case flowOfOne(n) && flowOfOne(n.Content[0]): // a link without quotes
		f.property(key, "[["+n.Content[0].Content[0].Value+"]]")
	case flowOfOne(n) && n.Content[0].Value == "secret" && key != schema.Tag: // the mask
	case n.Kind == yaml.MappingNode:
		for pair := range slices.Chunk(n.Content, 2) {
			f.yaml(nested(key, pair[0].Value), pair[len(pair)-1])
		}
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			f.yaml(key, item)
		}
	case n.Kind == yaml.ScalarNode && n.Tag != "!!null":
		f.property(key, n.Value)
	}
}

func (f *fields) toml(key string, value any) {
	switch value := value.(type) {
	case map[string]any:
		for _, inner := range slices.Sorted(maps.Keys(value)) {
			f.toml(nested(key, inner), value[inner])
		}
	case []any:
		for _, item := range value {
			f.toml(key, item)
		}
	default:
		f.property(key, fmt.Sprint(value))
	}
}

func (f *fields) property(key, value string) {
	f.wikiLink([]byte(value))
	switch {
	case key == schema.Tag:
		for tag := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ',' || r == '#' }) {
			f.tags(tag)
		}
	case !schema.Named(key).Reserved:
		f.add(key, strings.Join(strings.Fields(value), " "))
	}
}

// tags adds each word as a tag, as Obsidian does, and all of them as one, as site generators do.
func (f *fields) tags(text string) {
	words := strings.Fields(text)
	f.add(schema.Tag, strings.Join(words, " "))
	for _, word := range words {
		f.add(schema.Tag, word)
	}
}
