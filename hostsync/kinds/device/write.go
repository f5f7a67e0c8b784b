package device

import (
	"context"
	"path"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

var errReadOnly = model.Forbidden.Errorf("the device shares this folder read-only; run `inseam link` there with --writable")

// admitChange checks both ends of a change, by the ignore files as they are now.
func (s *share) admitChange(ctx context.Context, r *request) error {
	if !s.writable {
		return errReadOnly
	}
	paths := []string{r.path}
	if r.op == opMove || r.op == opMoveFolder {
		paths = append(paths, r.to)
	}
	rules := exclude.NewSurvey(s.folder, s.rules)
	for _, p := range paths {
		if err := admit(ctx, rules, p); err != nil {
			return err
		}
		for above := p; above != ""; above = source.Parent(above) {
			if exclude.IsIgnoreFile(above) {
				return model.Forbidden.Errorf("%s decides what leaves the device, so only a person may change it", above)
			}
		}
	}
	// Without a version, only an append touches a file that exists.
	if r.mark == "" && r.op != opAppend {
		return nil
	}
	file, err := s.open(ctx, r.path, rules.RulesAt(r.path))
	if err != nil {
		return err
	}
	defer file.Close()
	// Under another name, an archive's members might be judged otherwise, or not at all.
	j, err := s.archives.judge(ctx, file, r.working)
	if j.withheld && (r.op != opMove || j.byRule || path.Ext(r.to) != path.Ext(r.path)) {
		return errWithheld
	}
	return err
}

// change carries out any call that alters the folder.
func (s *share) change(ctx context.Context, r *request) (source.Entry, error) {
	if err := s.admitChange(ctx, r); err != nil {
		return source.Entry{}, err
	}
	switch r.op {
	case opWrite:
		return s.folder.Write(ctx, r.path, r.data, r.mark)
	case opAppend:
		return s.folder.Append(ctx, r.path, r.data, r.mark)
	case opRestore:
		was, valid := source.DecodeMetadata(r.metadata)
		if !valid {
			return source.Entry{}, model.Invalid.Errorf("the file's metadata is not valid")
		}
		// The server may write files, but not grant them privileges on this device.
		harmless := was.Edited()
		harmless.Modified = was.Modified
		return s.folder.Restore(ctx, r.path, r.data, r.mark, harmless)
	case opMoveFolder:
		if err := exclude.CheckFolderMove(ctx, s.folder, s.rules, r.path, r.to); err != nil {
			return source.Entry{}, err
		}
		return source.Entry{}, s.folder.MoveFolder(ctx, r.path, r.to)
	case opRemoveFolder:
		return source.Entry{}, s.folder.RemoveFolder(ctx, r.path)
	case opMove:
		return s.folder.Move(ctx, r.path, r.to, r.mark)
	case opTidy:
		return source.Entry{}, s.folder.Tidy(ctx, r.path)
	}
	if r.mark == "" {
		return source.Entry{}, model.Conflict.Errorf("a removal names the version that it expects")
	}
	return source.Entry{}, s.folder.Remove(ctx, r.path, r.mark)
}

func (s *share) metadata(ctx context.Context, p string) (source.Metadata, error) {
	if !s.writable {
		return source.Metadata{}, errReadOnly
	}
	s.expireChecks()
	if _, err := s.admitRead(ctx, p); err != nil {
		return source.Metadata{}, err
	}
	return s.folder.Metadata(ctx, p)
}
