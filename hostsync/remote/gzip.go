package remote

import (
	"bufio"
	"compress/gzip"
	"errors"
	"io"
	"net/http"
	"path"
	"strings"

	"inseam/storage/model"
)

// Decoded returns a reply's body without its gzip Content-Encoding. A file whose
// name says that it is compressed stays so, and one that only claims to be is
// given as it is.
func Decoded(res *http.Response, name string) (io.ReadCloser, error) {
	ext := strings.ToLower(path.Ext(name))
	if !strings.Contains(strings.ToLower(res.Header.Get("Content-Encoding")), "gzip") || ext == ".gz" || ext == ".tgz" {
		return res.Body, nil
	}
	plain, err := Gunzip(res.Body)
	if err != nil {
		_ = res.Body.Close()
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{plain, res.Body}, nil
}

// Gunzip unpacks r if it starts as gzip does.
func Gunzip(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	start, err := buffered.Peek(2)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if string(start) != "\x1f\x8b" {
		return buffered, nil
	}
	packed, err := gzip.NewReader(buffered)
	return unpacker{packed}, damaged(err)
}

type unpacker struct{ packed io.Reader }

func (u unpacker) Read(p []byte) (int, error) {
	n, err := u.packed.Read(p)
	return n, damaged(err)
}

// damaged marks a fault in the compressed bytes as one that lasts.
func damaged(err error) error {
	if err == nil || errors.Is(err, io.EOF) || answered(err) {
		return err
	}
	return model.Invalid.Errorf("its gzip encoding is damaged (%s)", err.Error())
}
