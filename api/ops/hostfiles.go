package ops

import (
	"errors"
	"strings"

	"inseam/hostsync/status"
	"inseam/oauth/identity"
	"inseam/storage/model"
)

// NameOnly lists, by path and after a path, up to limit documents of a host that have
// no text and did not fail.
func (s *Hosts) NameOnly(p *identity.Person, network model.NetworkID, name, after string, limit int) (found []status.Problem, err error) {
	h, c, err := s.seenBy(p, network, name)
	if err != nil {
		return nil, err
	}
	v := s.store.View()
	defer v.Close()
	lacking := map[model.RecordID]bool{}
	if err := v.Lacking(h.ID, func(r *model.Record) { lacking[r.ID] = true }); err != nil {
		return nil, err
	}
	var readErr error
	err = v.Stamps(h.ID, "", after, func(stamp model.Stamp) bool {
		// The stamps of text files spare reading most records.
		if stamp.Extractor != "" && strings.HasPrefix(stamp.Mime, "text/") && !lacking[stamp.ID] || !c.Allows(0, h.Space(stamp.Path)) {
			return true
		}
		var r *model.Record
		r, readErr = v.Record(stamp.ID)
		if r != nil && !r.ShowsText() && !strings.HasPrefix(r.Reason, status.Failed) {
			found = append(found, status.Problem{Path: model.WholePath(r.Path), Outcome: status.NameOnly, Reason: r.Reason})
		}
		return readErr == nil && len(found) < limit
	})
	return found, errors.Join(err, readErr)
}

// Vanished lists the first of the paths whose deletion is held.
func (s *Hosts) Vanished(p *identity.Person, network model.NetworkID, name string) ([]string, error) {
	h, err := s.seen(p, network, name)
	if err != nil {
		return nil, err
	}
	return s.syncer.Status(h.ID).HeldPaths, nil
}
