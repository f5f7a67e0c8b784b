package outline

import "bytes"

// Opening returns the lines that began the code block or the table in which a Markdown
// text ends, or nil. Whatever follows the text can be parsed alone after them.
func Opening(text []byte, lineEnd byte) []byte {
	_, tables, fence := scanMarkdown(text, lineEnd)
	if fence != nil {
		return append(bytes.Clone(fence), '\n')
	}
	if len(tables) == 0 || tables[len(tables)-1].End < len(text) {
		return nil
	}
	rows := bytes.SplitN(text[tables[len(tables)-1].Start:], []byte{lineEnd}, 3)
	return append(bytes.Join(rows[:2], []byte("\n")), '\n')
}
