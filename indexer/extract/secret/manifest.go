package secret

import (
	"bytes"
	"regexp"
	"sync"
)

// manifestFinder finds the data of Kubernetes' Secrets.
type manifestFinder struct {
	*document
	end, objectEnd int
}

func manifestAnchors() (anchors []anchor) {
	for _, kind := range []string{`kind: Secret`, `kind: "Secret"`, `kind: 'Secret'`} {
		anchors = append(anchors, anchor{literal: kind, examine: func(f *finder, start, end int) { f.manifests.kubernetesSecret(start, end) }})
	}
	for _, kind := range []string{`"kind": "Secret"`, `"kind":"Secret"`} {
		anchors = append(anchors, anchor{literal: kind, examine: func(f *finder, start, _ int) { f.manifests.secretObject(start) }})
	}
	return anchors
}

// These match JSON, and JSON within one of its strings, where kubectl keeps a copy of a Secret.
var (
	dataObject = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"(?:data|stringData)\\?"\s*:\s*\{`)
	})
	dataMember = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^[\s,]*(?:"[\w.-]+"\s*:\s*"((?:[^"\\\r\n]|\\.)*)"|\\"[\w.-]+\\":\\"([^"\r\n]*)\\")`)
	})
)

// secretObject masks every value of data and stringData, in the JSON object whose kind is at i.
func (f *manifestFinder) secretObject(i int) {
	if i < f.objectEnd {
		return
	}
	at := f.brace(i, max(i-maxKey, f.objectEnd), -1)
	f.objectEnd = f.brace(i, min(i+maxKey, len(f.text)), 1)
	for {
		object := dataObject().FindIndex(f.text[at:f.objectEnd])
		if object == nil {
			return
		}
		at += object[1]
		for {
			member := dataMember().FindSubmatchIndex(f.text[at:f.objectEnd])
			if member == nil {
				break
			}
			if start, end := at+max(member[2], member[4]), at+max(member[3], member[5]); !isPlaceholder(f.text[start:end]) {
				f.add(start, end, rule{kind: quotedValue, quote: '"'})
			}
			at += member[1]
		}
	}
}

// brace goes from i towards limit, and returns the place of the brace that encloses i, or else limit.
func (f *manifestFinder) brace(i, limit, step int) int {
	for depth := 0; i != limit; i += step {
		switch f.text[i] {
		case '{':
			depth += step
		case '}':
			depth -= step
		}
		if depth < 0 {
			break
		}
	}
	return i
}

// kubernetesSecret masks every value under data and stringData, in the YAML document
// whose kind is text[start:end].
func (f *manifestFinder) kubernetesSecret(start, end int) {
	if !f.startsLine(start) || withinLine[f.at(f.skip(end, blank, 8))] || start < f.end {
		return
	}
	from := max(start-maxKey, f.end)
	from += max(bytes.LastIndex(f.text[from:start], []byte("\n---")), bytes.LastIndex(f.text[from:start], []byte("\r---")), 0)
	depth := -1 // that of the data key that a line is under
	for line := from; line < min(end+maxKey, len(f.text)); {
		first, lineEnd := f.skip(line, indent, 200), f.skip(line, withinLine, maxKey)
		if line > start && f.has(line, "---") {
			break
		}
		switch {
		case first >= lineEnd || f.at(first) == '#' || f.has(f.skip(line, blank, 200), "-----"):
		case depth >= 0 && first-line > depth:
			f.manifestValue(first, lineEnd)
		case f.has(first, "data:"), f.has(first, "stringData:"):
			depth = first - line
		default:
			depth = -1
		}
		line = f.nextLine(lineEnd)
		f.end = line
	}
}

// manifestValue masks a line's value, or the whole line where it continues one.
func (f *manifestFinder) manifestValue(start, end int) {
	if colon := f.skip(start, nameByte, 256); f.at(colon) == ':' && space[f.at(colon+1)] {
		start = f.skip(colon+1, blank, 80)
	}
	start, end = trimCell(f.text, start, end)
	if value := f.text[start:end]; !blockSign.all(value) && !isPlaceholder(value) {
		f.add(start, end, rule{kind: lineValue})
	}
}
