package web

import (
	"io"
	"mime"
	"net/http"
	"path"
	"slices"
	"strconv"

	"inseam/storage/model"
)

const downloadPath = "/download"

// pictureTypes hold no script, and are the only ones that a browser is told of.
var pictureTypes = []string{"image/png", "image/jpeg", "image/gif", "image/webp", "image/avif"}

// download sends a document's bytes in such a way that no browser runs them.
func (s *documentPages) download(v *visit) error {
	started := false
	err := s.viewer.Download(v.ctx, v.actor, http.NewResponseController(v.w), v.query.Get("address"), v.query.Get("version"), func(r *model.Record) io.Writer {
		started = true
		setDownloadHeaders(v.w.Header(), r)
		if v.r.Method == http.MethodHead {
			return nil
		}
		return v.w
	})
	if !started {
		return err
	}
	if err != nil && v.ctx.Err() == nil {
		// The reply falls short of its length, which tells the browser.
		s.log.Warn("a download was cut short", "error", err)
	}
	return nil
}

func setDownloadHeaders(h http.Header, r *model.Record) {
	h.Set("Content-Type", "application/octet-stream")
	if slices.Contains(pictureTypes, r.Mime) {
		h.Set("Content-Type", r.Mime)
	}
	h.Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": path.Base(r.Path)}))
	h.Set("Content-Length", strconv.FormatInt(r.Size, 10))
	h.Set("Content-Security-Policy", "sandbox; default-src 'none'")
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("X-Content-Type-Options", "nosniff")
}
