package ops

import (
	"context"
	"math"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

// MeaningState tells of the models for search by meaning. It is empty while all is well.
type MeaningState struct {
	// MeaningNote says what keeps search by meaning from being ready.
	MeaningNote string         `json:"meaningNote,omitempty"`
	Download    *ModelDownload `json:"download,omitempty"`
	// Loading says that the first attempt to load the models has not ended.
	Loading bool `json:"-"`
}

// ModelDownload is how many bytes of a model have arrived.
type ModelDownload struct {
	Model string `json:"model"`
	Done  int64  `json:"done"`
	Total int64  `json:"total"`
}

func (s *core) meaningState(network model.NetworkID) MeaningState {
	status := s.meaning.Status(network)
	state := MeaningState{MeaningNote: status.Reason, Loading: status.Loading}
	if d := status.Download; d.Total > 0 {
		state.Download = &ModelDownload{d.Name, d.Done, d.Total}
	}
	return state
}

// embedded is nil where search by meaning is off. It rounds down, so that only all is 1.
func (s *core) embedded(network model.NetworkID, spaces []model.Space) *float64 {
	if s.meaning.Off() {
		return nil
	}
	return new(math.Floor(1000*s.meaning.Share(network, spaces)) / 1000)
}

// AwaitMeaning returns when a host's documents have their vectors.
func (s *Hosts) AwaitMeaning(ctx context.Context, p *identity.Person, network model.NetworkID, name string) error {
	h, c, err := s.seenBy(p, network, name)
	if err != nil {
		return err
	}
	return s.meaning.Wait(ctx, network, c.spaces(model.Search|model.Read, h))
}
