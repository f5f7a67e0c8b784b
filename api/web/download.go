package web

import (
	"errors"
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"
	"time"
)

const (
	downloadPath = "/download"
	// A download may be slow, so long as each stretch arrives in time.
	downloadStretch = 256 << 10
	stretchWait     = time.Minute
)

// pictureTypes hold no script, and are the only ones that a browser is told of.
var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"}

// download sends a document's bytes in such a way that no browser runs them.
func (s *Site) download(v *visit) error {
	d, err := s.Ops.Reader.Download(v.ctx, v.actor, v.query("address"), v.query("version"))
	if err != nil {
		return err
	}
	piece, err := d.Next(v.ctx)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	h := v.w.Header()
	h.Set("Content-Type", "application/octet-stream")
	if slices.Contains(pictureTypes, d.Record.Mime) {
		h.Set("Content-Type", d.Record.Mime)
	}
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(d.Record.Path)}))
	h.Set("Content-Length", strconv.FormatInt(d.Record.Size, 10))
	h.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
	for ; err == nil && v.r.Method != http.MethodHead; piece, err = d.Next(v.ctx) {
		for stretch := range slices.Chunk(piece, downloadStretch) {
			_ = http.NewResponseController(v.w).SetWriteDeadline(time.Now().Add(stretchWait)) // Then there is none to extend.
			if _, err := v.w.Write(stretch); err != nil {
				return nil // The browser has gone.
			}
		}
	}
	if err != nil && !errors.Is(err, io.EOF) && v.ctx.Err() == nil {
		// The reply falls short of its length, which tells the browser.
		s.Log.Warn("a download was cut short", "error", err)
	}
	return nil
}
