package meaning

import (
	"context"
	"errors"
	"fmt"

	"inseam/storage/model"
)

// Status tells of the models, and of a network's vectors.
type Status struct {
	// Reason, unless empty, says what keeps search by meaning from being ready. Any token may be told.
	Reason string
	// Download is zero unless one is under way.
	Download Download
	// Loading says that a server's first attempt to load the models has not ended.
	Loading bool
}

const seeLog = "; inseam's log has the details"

// publicError has a summary that any token may be told. Its detail, like any other error,
// may have a folder of the server, a URL, a key or anyone's text.
type publicError struct {
	summary string
	detail  error
}

func (e publicError) Error() string { return e.summary + ": " + e.detail.Error() }
func (e publicError) Unwrap() error { return e.detail }

func publicReason(err error) string {
	if e, ok := errors.AsType[publicError](err); ok {
		return e.summary + seeLog
	} else if errors.Is(err, errNotDownloaded) {
		return errNotDownloaded.Error()
	}
	return "the model cannot be used" + seeLog
}

// Off reports whether search by meaning is turned off, as it is for a nil Index.
func (x *Index) Off() bool { return x == nil || x.off }

// Status is the zero Status once all is well.
func (x *Index) Status(network model.NetworkID) Status {
	if x.Off() {
		return Status{}
	}
	models, _ := x.models.state.get()
	s := Status{Download: models.download, Loading: models.working && models.attempts == 0}
	switch failure := x.session(network).err; {
	case failure != nil:
		s.Reason = "embedding has stopped" + seeLog
	case s.Download.Total > 0:
		s.Reason = fmt.Sprintf("downloading %s: %d%%", s.Download.Name, 100*s.Download.Done/s.Download.Total)
	case models.encoderErr != nil:
		s.Reason = "searching by words only: " + publicReason(models.encoderErr)
	case models.rerankerErr != nil:
		s.Reason = "searching without a reranker: " + publicReason(models.rerankerErr)
	}
	return s
}

// Share returns how much of what is to be embedded in some spaces is. It is 1 only when all
// is, and 0 while the vectors cannot be used, for which Status has the reason.
func (x *Index) Share(network model.NetworkID, spaces []model.Space) float64 {
	if models, _ := x.models.state.get(); !models.working {
		_, _, _ = x.opened(context.Background(), network) // A command waits, and the session tells.
	}
	s := x.session(network)
	if s.backlog == nil {
		return 0
	}
	share, _ := x.share(s.backlog, spaces) // The embedder meets the same error.
	return share
}

func (x *Index) share(b *backlog, spaces []model.Space) (float64, error) {
	if err := b.catchUp(); err != nil {
		return 0, err
	}
	embedded, missing := b.progress(spaces)
	// A server's vectors are of no use without the model that made them.
	models, _ := x.models.state.get()
	usable := !models.working || models.encoder != nil && b.vectors.Model().Is(models.encoder.Model)
	switch {
	case embedded+missing == 0:
		return 1, nil
	case !usable:
		return 0, nil
	}
	return float64(embedded) / float64(embedded+missing), nil
}

// Wait returns when the models are loaded and all of some spaces is embedded, or fails with
// the reason. Meanwhile embedding uses every core.
func (x *Index) Wait(ctx context.Context, network model.NetworkID, spaces []model.Space) error {
	if x.Off() {
		return model.Invalid.Errorf("search by meaning is off; start the server without --meaning off and INSEAM_MEANING=off")
	}
	x.pace.waiters.Add(1)
	defer x.pace.waiters.Add(-1)
	err := x.wait(ctx, network, spaces)
	if err != nil && ctx.Err() == nil {
		return model.Unavailable.Errorf("search by meaning is not ready, and search by words goes on: %w", err)
	}
	return err
}

func (x *Index) wait(ctx context.Context, network model.NetworkID, spaces []model.Space) error {
	x.Work()
	before, _ := x.models.state.get()
	x.models.tryAgain()
	// The attempt that is under way may have begun before its obstacle was removed.
	models, err := x.models.state.await(ctx, func(s loaded) bool {
		fresh := s.attempts > before.attempts+1 || s.attempts > before.attempts && !before.attempting
		return fresh || errors.Is(s.encoderErr, errStopped)
	})
	if err := errors.Join(err, models.encoderErr); err != nil {
		return err
	}
	for {
		e, s, err := x.opened(ctx, network)
		if err != nil {
			return err
		}
		_, progressed := e.state.get()
		models, changed := x.models.state.get()
		if models.encoderErr != nil && !errors.Is(models.encoderErr, errModelChanged) {
			return models.encoderErr
		}
		if share, err := x.share(s.backlog, spaces); share == 1 || err != nil {
			return err
		}
		select {
		case <-progressed:
		case <-changed:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}
