package secret

import "bytes"

var (
	typeByte     = classOf(alnumBytes + " \t:[]&*?_")
	stringPrefix = classOf("bruL@")
	literalQuote = classOf("\"'`")
	// afterLiteral is what follows a quote that ends a string.
	afterLiteral = classOf(" +.,;)\r\n")
	beforeBlock  = classOf("\"': \t")
	withinBlock  = allBut("{}")
)

// literalOf returns the opening quote of the string that a program gives to n without a
// plain assignment, or 0: after a type, as an argument, in a macro, or as a block's value.
func (f *valueFinder) literalOf(n name) int {
	at := f.skip(n.end, blank, 80)
	switch brace, sign := f.skip(n.end, beforeBlock, 8), f.skip(n.end, typeByte, 24); {
	case f.at(brace) == '{':
		at = f.blockValue(brace + 1)
	case f.syntax == Config:
		return 0
	case f.at(n.end) == '(':
		at = n.end + 1
	case f.at(sign) == '=' && !literalQuote[f.at(at)]:
		at = f.skip(sign+1, blank, 80)
	case at == n.end:
		return 0
	}
	if at = f.skip(at, stringPrefix, 2); !literalQuote[f.at(at)] || afterLiteral[f.at(at+1)] {
		return 0
	}
	return at
}

// blockValue returns the start of what the block at i assigns to "value" or "default",
// or else the text's end.
func (f *valueFinder) blockValue(i int) int {
	block := f.text[i:f.skip(i, withinBlock, maxHeaders)]
	for _, member := range []string{"default", "value"} {
		for at := 0; ; {
			found := bytes.Index(block[at:], []byte(member))
			if found < 0 {
				break
			}
			at += found + len(member)
			sign := f.skip(f.skip(i+at, quoteSign, 1), blank, 80)
			if !nameByte[f.at(i+at-len(member)-1)] && (f.at(sign) == ':' || f.at(sign) == '=') {
				return f.skip(sign+1, blank, 80)
			}
		}
	}
	return len(f.text)
}
