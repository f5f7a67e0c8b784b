package extract

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"

	"inseam/storage/blob"
)

// A worker first writes the greeting. After that, each message either way is
// a line of JSON followed by Size bytes: the file, or its text.
const greeting = "inseam extract worker\n"

type request struct {
	Format   Format
	CacheDir string
	Page     int // if not 0, the page to draw in place of reading the text
	Size     int
}

type answer struct {
	Label blob.Label
	Then  *Format
	Error string // the file could not be tried
	Spent bool   // the worker holds too much memory to be kept
	Size  int
	text  []byte
}

func send(w io.Writer, header any, body []byte) error {
	if err := json.NewEncoder(w).Encode(header); err != nil || len(body) == 0 {
		return err
	}
	_, err := w.Write(body)
	return err
}

func receiveHeader(r *bufio.Reader, header any) error {
	line, err := r.ReadBytes('\n')
	if err != nil {
		return err
	}
	return json.Unmarshal(line, header)
}

func receiveBody(r io.Reader, size, limit int) ([]byte, error) {
	if size < 0 || size > limit {
		return nil, fmt.Errorf("a message of %d bytes", size)
	}
	body := make([]byte, size)
	_, err := io.ReadFull(r, body)
	return body, err
}
