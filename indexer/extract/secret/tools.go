package secret

import "bytes"

// toolAnchors know where particular programs take a secret that no name labels.
func toolAnchors() []anchor {
	return []anchor{
		{literal: "curl ", examine: passwordAfter(true, " -u ", " --user ")},
		{literal: "mysql", examine: passwordAfter(false, " -p")},
		{literal: "sshpass", examine: passwordAfter(false, " -p ", " -p")},
		{literal: "kind: Secret", examine: (*finder).kubernetesSecret},
	}
}

var (
	withinCommand  = allBut("|;&\r\n")
	withinArgument = allBut(" \t\r\n\"'`<\\")
	quoteSign      = classOf(`"'`)
)

// passwordAfter masks the argument of the first of some flags that a command has.
// withUser says that it is user:password.
func passwordAfter(withUser bool, flags ...string) func(f *finder, start, end int) {
	return func(f *finder, _, end int) {
		command := f.text[end-1 : f.skip(end, withinCommand, 200)]
		for _, flag := range flags {
			at := bytes.Index(command, []byte(flag))
			if at < 0 {
				continue
			}
			start := f.skip(end-1+at+len(flag), quoteSign, 1)
			value := f.text[start:f.skip(start, withinArgument, 256)]
			stop := start + len(value)
			if withUser {
				_, value, _ = bytes.Cut(value, []byte(":"))
			}
			if len(value) >= 4 && !isPlaceholder(value) {
				f.add(stop-len(value), stop, rule{kind: wordValue})
			}
			return
		}
	}
}

// kubernetesSecret masks every value under data and stringData, in the YAML document
// whose kind is text[start:end].
func (f *finder) kubernetesSecret(start, end int) {
	if !f.startsLine(start) || withinLine[f.at(f.skip(end, blank, 8))] || start < f.manifestEnd {
		return
	}
	from := max(start-maxKey, f.manifestEnd)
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
		f.manifestEnd = line
	}
}

// manifestValue masks a line's value, or the whole line where it continues one.
func (f *finder) manifestValue(start, end int) {
	if colon := f.skip(start, nameByte, 256); f.at(colon) == ':' && space[f.at(colon+1)] {
		start = f.skip(colon+1, blank, 80)
	}
	start, end = trimCell(f.text, start, end)
	if value := f.text[start:end]; !blockSign.all(value) && !isPlaceholder(value) {
		f.add(start, end, rule{kind: lineValue})
	}
}
