package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// stallTimeout is how long a server may stay silent.
const stallTimeout = time.Minute

// file is one file of a model on the hub.
type file struct {
	name, url string
	size      int64
	// checksum is the SHA-256 of a large file, and the Git object id of a small one.
	checksum string
}

// describer stops at the redirect to where a file's bytes are, as that has its checksum.
var describer = &http.Client{Timeout: stallTimeout, CheckRedirect: func(next *http.Request, via []*http.Request) error {
	if next.Response.Header.Get("X-Linked-Size") != "" || len(via) > 8 {
		return http.ErrUseLastResponse
	}
	return nil
}}

// describe sets the size and the checksum, and returns the commit that they are of.
func (f *file) describe(ctx context.Context) (commit string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodHead, f.url, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Accept-Encoding", "identity")
	response, err := describer.Do(request)
	if err != nil {
		return "", err
	}
	response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		return "", refusal(response)
	}
	header := response.Header
	f.checksum = strings.Trim(cmp.Or(header.Get("X-Linked-Etag"), header.Get("Etag")), `W/"`)
	f.size, err = strconv.ParseInt(cmp.Or(header.Get("X-Linked-Size"), header.Get("Content-Length")), 10, 64)
	if sum, notHex := hex.DecodeString(f.checksum); err != nil || notHex != nil || len(sum) != sha1.Size && len(sum) != sha256.Size {
		return "", fmt.Errorf("%s gave no size and checksum, so it does not answer as Hugging Face does", response.Request.URL.Host)
	}
	return header.Get("X-Repo-Commit"), nil
}

// isAt reports whether path has the file's bytes.
func (f *file) isAt(path string) bool {
	local, err := os.Open(path)
	if err != nil {
		return false
	}
	defer local.Close()
	sum := sha256.New()
	if len(f.checksum) == 2*sha1.Size {
		sum = sha1.New()
		fmt.Fprintf(sum, "blob %d\x00", f.size)
	}
	_, err = io.Copy(sum, local)
	return err == nil && hex.EncodeToString(sum.Sum(nil)) == f.checksum
}

// download puts the file at path, once it is whole and has its checksum.
func (f *file) download(ctx context.Context, path string, progress func(have int64)) error {
	if f.isAt(path) {
		progress(f.size)
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	partial := path + "." + f.checksum[:16] + ".part"
	out, err := os.OpenFile(partial, os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	if err := errors.Join(f.complete(ctx, out, progress), out.Sync(), out.Close()); err != nil {
		return err
	}
	if !f.isAt(partial) {
		return errors.Join(errors.New("what arrived does not have its checksum"), os.Remove(partial))
	}
	return os.Rename(partial, path)
}

// complete appends the bytes that out lacks.
func (f *file) complete(ctx context.Context, out *os.File, progress func(have int64)) error {
	have, err := out.Seek(0, io.SeekEnd)
	if err != nil || have >= f.size {
		return err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stalled := time.AfterFunc(stallTimeout, func() { cancel(errors.New("the download stalled")) })
	defer stalled.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.url, nil)
	if err != nil {
		return err
	}
	if have > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", have))
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusOK {
		have, err = out.Seek(0, io.SeekStart)
	} else if response.StatusCode != http.StatusPartialContent {
		err = refusal(response)
	}
	for err == nil && have < f.size {
		var n int64
		n, err = io.CopyN(out, response.Body, min(f.size-have, 64<<10))
		have += n
		stalled.Reset(stallTimeout)
		progress(have)
	}
	if err != nil {
		return fmt.Errorf("after %d of %d bytes: %w", have, f.size, err)
	}
	return nil
}
