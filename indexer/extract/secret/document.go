package secret

// A document is a text that is being examined, and the secrets found in it so far.
type document struct {
	text   []byte
	syntax Syntax
	spans  []Span
}

func (d *document) add(start, end int, r rule) {
	if start < end {
		d.spans = append(d.spans, Span{start, end, r})
	}
}

// at returns a byte of the text. Beyond either end there are line ends.
func (d *document) at(i int) byte {
	if i < 0 || i >= len(d.text) {
		return '\n'
	}
	return d.text[i]
}

func (d *document) has(at int, literal string) bool {
	return at >= 0 && at+len(literal) <= len(d.text) && string(d.text[at:at+len(literal)]) == literal
}

// hasFold matches a lower-case literal in any case.
func (d *document) hasFold(at int, literal string) bool {
	for i := range len(literal) {
		if c := d.at(at + i); c != literal[i] && (!upper[c] || c|0x20 != literal[i]) {
			return false
		}
	}
	return true
}

// skip returns the end of the run of at most limit bytes of a class that starts at i.
func (d *document) skip(i int, c *class, limit int) int {
	for end := min(i+limit, len(d.text)); i < end && c[d.text[i]]; {
		i++
	}
	return i
}

// skipBack returns the start of the run of at most limit bytes that ends at i.
func (d *document) skipBack(i int, c *class, limit int) int {
	for start := max(i-limit, 0); i > start && c[d.text[i-1]]; {
		i--
	}
	return i
}

// startsWord reports whether no letter or digit comes before i. Those of an escape,
// such as \n or %20, do not count.
func (d *document) startsWord(i int) bool {
	return !alnum[d.at(i-1)] || d.at(i-2) == '\\' || d.at(i-3) == '%'
}

var (
	withinTag = allBut("<>\r\n")
	indent    = classOf(" \t-")
)

// tagEnd returns the end of the HTML or XML tag that starts at i, or else i.
func (d *document) tagEnd(i int) int {
	if d.at(i) != '<' || !letter[d.at(i+1)] && d.at(i+1) != '/' {
		return i
	}
	if end := d.skip(i+1, withinTag, 100); d.at(end) == '>' {
		return end + 1
	}
	return i
}

// startsLine reports whether only indentation or a list's dash comes before i.
func (d *document) startsLine(i int) bool {
	return !withinLine[d.at(d.skipBack(i, indent, 200)-1)]
}

// nextLine returns the start of the line after the one that ends at i.
func (d *document) nextLine(i int) int {
	if d.has(i, "\r\n") {
		i++
	}
	return min(i+1, len(d.text))
}
