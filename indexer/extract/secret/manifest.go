package secret

import "bytes"

// manifestFinder finds the data of Kubernetes' Secrets.
type manifestFinder struct {
	*document
	end int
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
