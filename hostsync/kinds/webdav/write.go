package webdav

import (
	"context"
	"errors"
	"net/http"

	"inseam/hostsync/remote"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// Put stages the bytes and moves them into place, since on many servers a PUT
// that is cut leaves half a file. Those with file ids stage it themselves, and
// would take a move for a new file.
func (h *host) Put(ctx context.Context, old source.Entry, data []byte) (source.Entry, error) {
	parent, err := h.makeFolder(ctx, source.Parent(old.Path))
	if err != nil {
		return source.Entry{}, err
	}
	switch {
	case parent.hasID && old.Version == "":
		err = h.change(ctx, http.MethodPut, old.Path, data, "If-None-Match", "*")
	case parent.hasID:
		err = h.ifUnchanged(ctx, old, func(tag string) error {
			return h.change(ctx, http.MethodPut, old.Path, data, "If-Match", tag)
		})
	default:
		if err = h.putStaged(ctx, old, data); err != nil {
			_ = h.Tidy(ctx, old.Path) // or a later call will
		}
	}
	if err != nil {
		return source.Entry{}, err
	}
	return h.Stat(ctx, old.Path)
}

func (h *host) putStaged(ctx context.Context, old source.Entry, data []byte) error {
	temp, target := source.TempPath(old.Path), h.url(old.Path)
	if err := h.change(ctx, http.MethodPut, temp, data); err != nil {
		return err
	}
	if old.Version == "" {
		return h.change(ctx, "MOVE", temp, nil, "Destination", target, "Overwrite", "F")
	}
	return h.ifUnchanged(ctx, old, func(tag string) error {
		if tag != "" {
			tag = "<" + target + "> ([" + tag + "])"
		}
		return h.change(ctx, "MOVE", temp, nil, "Destination", target, "Overwrite", "T", "If", tag)
	})
}

func (h *host) Delete(ctx context.Context, old source.Entry) error {
	return h.ifUnchanged(ctx, old, func(tag string) error {
		return h.change(ctx, http.MethodDelete, old.Path, nil, "If-Match", tag)
	})
}

func (h *host) Rename(ctx context.Context, old source.Entry, to string) (source.Entry, error) {
	if _, err := h.makeFolder(ctx, source.Parent(to)); err != nil {
		return source.Entry{}, err
	}
	err := h.ifUnchanged(ctx, old, func(tag string) error {
		return h.change(ctx, "MOVE", old.Path, nil, "Destination", h.url(to), "Overwrite", "F", "If-Match", tag)
	})
	if err != nil {
		return source.Entry{}, err
	}
	return h.Stat(ctx, to)
}

// MoveFolder implements source.FolderMover.
func (h *host) MoveFolder(ctx context.Context, from, to string) error {
	return h.Pace(ctx, func() error {
		if _, err := h.makeFolder(ctx, source.Parent(to)); err != nil {
			return err
		}
		return h.change(ctx, "MOVE", from+"/", nil, "Destination", h.url(to+"/"), "Overwrite", "F")
	})
}

func (h *host) Tidy(ctx context.Context, p string) error {
	temp, err := h.Stat(ctx, source.TempPath(p))
	if errors.Is(err, model.NotFound) || temp.Dir {
		return nil
	}
	if err != nil {
		return err
	}
	return h.change(ctx, http.MethodDelete, temp.Path, nil)
}

// ifUnchanged sends a request on the condition of old's ETag. Some servers
// refuse every such condition; if the file is then seen to be unchanged, the
// request goes again without one.
func (h *host) ifUnchanged(ctx context.Context, old source.Entry, send func(tag string) error) error {
	now, _, err := h.propfind(ctx, old.Path, "0")
	if errors.Is(err, model.NotFound) || (err == nil && now.Version != old.Version) {
		return model.Conflict.Errorf("%s changed on the host", old.Path)
	}
	if err != nil {
		return err
	}
	if err := send(now.tag); now.tag == "" || !errors.Is(err, model.Conflict) {
		return err
	}
	if _, err := remote.Expect(ctx, h, old.Path, old.Version); err != nil {
		return err
	}
	return send("")
}

// makeFolder makes what is missing of dir, but never the root.
func (h *host) makeFolder(ctx context.Context, dir string) (resource, error) {
	folder, _, err := h.propfind(ctx, dir, "0")
	switch {
	case errors.Is(err, model.NotFound):
		if folder, err = h.makeFolder(ctx, source.Parent(dir)); err == nil {
			err = h.change(ctx, "MKCOL", dir+"/", nil)
		}
	case err == nil && !folder.Dir:
		err = model.Conflict.Errorf("%s is not a folder", dir)
	}
	return folder, err
}

func (h *host) change(ctx context.Context, method, p string, body []byte, headers ...string) error {
	res, err := h.request(ctx, method, p, body, headers...)
	if err != nil {
		return err
	}
	remote.Discard(res)
	switch res.StatusCode {
	case http.StatusOK, http.StatusCreated, http.StatusNoContent:
		return nil
	case http.StatusMethodNotAllowed:
		return model.Forbidden.Errorf("the server does not allow %s here", method)
	default: // a 207 lists failures
		return remote.Refusal(res)
	}
}
