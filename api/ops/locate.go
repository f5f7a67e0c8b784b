package ops

import (
	"inseam/storage"
	"inseam/storage/model"
)

// place is a path that a caller was allowed to use.
type place struct {
	host *model.Host
	path string
}

func (p place) space() model.Space { return p.host.Space(p.path) }

func (s *core) address(p place) string { return s.store.Directory().Address(p.host.ID, p.path) }

// locate is the access check for one address. A host that does not exist gets
// the answer of one that is not granted.
func (s *core) locate(c Caller, verb string, scopes model.Scopes, address string) (place, error) {
	directory := s.store.Directory()
	network := s.networkName(c)
	a, err := model.ParseAddress(address, network)
	if err != nil {
		return place{}, err
	}
	host := directory.HostNamed(c.Network, a.Host)
	if host == nil || a.Network != network || !c.Allows(scopes, host.Space(a.Path)) {
		return place{}, notAllowed(verb, a.String())
	}
	path, err := storage.Look(s.store, func(v *storage.View) (string, error) { return v.Spelling(host.ID, a.Path) })
	if err == nil && host.Space(path) != host.Space(a.Path) {
		path = a.Path
	}
	return place{host, path}, err
}

func notAllowed(verb, what string) error {
	return model.Forbidden.Errorf("not allowed: %s %s; `hosts` lists what you may reach and write", verb, what)
}

func (s *Reader) notFound(p place) error {
	return model.NotFound.Errorf("there is no document at %s; find its address with `search` or `list`", s.address(p))
}

// forwards finds where forwards lead, as far as one caller may see.
type forwards struct {
	view   *storage.View
	caller Caller
	scopes model.Scopes
	host   *model.Host
}

// at returns the record at path, or else the forward, or neither.
func (t forwards) at(path string) (*model.Record, *model.Forward, error) {
	record, err := t.view.RecordAt(t.host.ID, path)
	if record != nil || err != nil {
		return record, nil, err
	}
	forward, err := t.view.ForwardAt(t.host.ID, path)
	return nil, forward, err
}

// follow returns the record at the end of a chain, or else its last forward.
// It goes by the document's id, since another may have taken a path on the way.
func (t forwards) follow(f *model.Forward) (*model.Record, *model.Forward, error) {
	record, err := t.view.Record(f.ID)
	if err != nil || record != nil && t.caller.Allows(t.scopes, record.Space()) {
		return record, nil, err
	}
	seen := map[string]bool{f.Path: true}
	for f.MovedTo != "" && !seen[f.MovedTo] && t.caller.Allows(t.scopes, t.host.Space(f.MovedTo)) {
		seen[f.MovedTo] = true
		next, err := t.view.ForwardAt(t.host.ID, f.MovedTo)
		if err != nil {
			return nil, nil, err
		}
		if next == nil || next.ID != f.ID {
			break
		}
		f = next
	}
	if record, err = t.duplicate(f); record != nil || err != nil {
		return record, nil, err
	}
	return nil, f, nil
}

// next returns where a forward points, and a host of 0 for nowhere.
func (t forwards) next(f *model.Forward) (model.HostID, string, error) {
	if f.MovedTo != "" && t.caller.Allows(t.scopes, t.host.Space(f.MovedTo)) {
		if known, err := t.view.Knows(t.host.ID, f.MovedTo); known || err != nil {
			return t.host.ID, f.MovedTo, err
		}
	}
	duplicate, err := t.duplicate(f)
	if duplicate == nil {
		return 0, "", err
	}
	return duplicate.Host, duplicate.Path, err
}

// duplicate returns a document within reach that has the bytes of one that is gone.
func (t forwards) duplicate(f *model.Forward) (duplicate *model.Record, err error) {
	err = t.view.Copies(t.host.Network, f.Digest, func(r *model.Record) bool {
		if !r.Partial && !r.Masked() && t.caller.Allows(t.scopes, r.Space()) {
			duplicate = r
		}
		return duplicate == nil
	})
	return duplicate, err
}

// versions lists the earlier states at a place that the caller may see.
func versions(v *storage.View, c Caller, p place) ([]*storage.Version, error) {
	const needed = model.Read | model.Write
	if !c.Allows(needed, p.space()) {
		return nil, nil
	}
	record, forward, err := forwards{view: v, host: p.host}.at(p.path)
	var id model.RecordID
	switch {
	case err != nil:
		return nil, err
	case record != nil:
		id = record.ID
	case forward != nil:
		id = forward.ID
	}
	all, err := v.Versions(p.host.ID, p.path, id)
	var visible []*storage.Version
	for _, version := range all {
		if c.Allows(needed, version.Space()) {
			visible = append(visible, version)
		}
	}
	return visible, err
}

// version finds the state of a document that has an etag, the present one included.
func (s *Reader) version(v *storage.View, c Caller, p place, etag string) (*model.Record, error) {
	all, err := versions(v, c, p)
	if err != nil {
		return nil, err
	}
	for _, version := range all {
		if version.ETag() == etag {
			return &version.Record, nil
		}
	}
	record, err := v.RecordAt(p.host.ID, p.path)
	switch {
	case err != nil || record != nil && record.ETag() == etag:
		return record, err
	case !c.Allows(model.Read|model.Write, p.space()):
		return nil, notAllowed("read earlier versions of", s.address(p))
	}
	return nil, model.NotFound.Errorf("%s has no version %.80q; `get` lists those that are kept", s.address(p), etag)
}
