package mail

import (
	"bytes"
	"strconv"

	"inseam/indexer/extract/markdown"
)

// ReadApple reads an .emlx file of Apple Mail as Read does a message.
func ReadApple(w *markdown.Writer, data []byte, embed markdown.Embed) error {
	message, _ := AppleMessage(data)
	return Read(w, message, embed)
}

// AppleMessage returns the message in an .emlx file, which stands between a line
// with its length and a list of its flags, and reports whether data is such a file.
func AppleMessage(data []byte) ([]byte, bool) {
	const longestLine = 24
	line, _, _ := bytes.Cut(data[:min(len(data), longestLine)], []byte("\n"))
	size, err := strconv.Atoi(string(bytes.TrimSpace(line)))
	if err != nil || size <= 0 {
		return data, false
	}
	data = data[min(len(line)+1, len(data)):]
	// The length is wrong once a program has changed the line ends.
	if flags := bytes.LastIndex(data, []byte("<?xml")); flags >= 0 && bytes.HasSuffix(bytes.TrimSpace(data), []byte("</plist>")) {
		size = flags
	}
	return data[:min(size, len(data))], true
}
