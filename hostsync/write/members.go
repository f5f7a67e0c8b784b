package write

import (
	"context"
	"strings"

	"inseam/hostsync/exclude"
	"inseam/hostsync/ingest"
	"inseam/hostsync/live"
	"inseam/hostsync/schedule"
	"inseam/storage"
	"inseam/storage/model"
)

// memberRules says how a file with members may change, and has its members follow a move.
type memberRules struct {
	host     *live.Host
	schedule *schedule.Schedule
}

// checkNoMember refuses a path that lies within a file.
func (m *memberRules) checkNoMember(path string) error {
	for end := range len(path) {
		if !strings.HasPrefix(path[end:], model.MemberMark) {
			continue
		}
		file, err := m.host.RecordAt(path[:end])
		if err != nil {
			return err
		}
		if file != nil && file.HasMembers {
			return model.Forbidden.Errorf("what lies within %s is read-only; move or delete that file, or write a copy elsewhere", file.Path)
		}
	}
	return nil
}

// rulesAt reads the rules of a file's folder as they are now.
func (m *memberRules) rulesAt(ctx context.Context, file string) (*exclude.Rules, error) {
	survey := exclude.NewSurvey(m.host.Source, m.host.Rules)
	_, err := survey.Check(ctx, file)
	return survey.RulesAt(file), err
}

// checkMembersMove refuses to move a file with hidden members, which might not be
// hidden at another path.
func (m *memberRules) checkMembersMove(ctx context.Context, file *model.Record) error {
	if !file.HasMembers {
		return nil
	}
	rules, err := m.rulesAt(ctx, file.Path)
	if err != nil {
		return err
	}
	members := rules.Members(file.Path, 0)
	if file.Extractor == "" && (members.Sum != 0 || m.host.Traits.Filtered) {
		return errBeingRead(file.Path)
	}
	hidden, err := storage.Look(m.host.Store, func(v *storage.View) (hidden bool, err error) {
		err = v.Members(m.host.ID, file.Path, func(s model.Stamp) bool { hidden = members.Hides(s.Path); return !hidden })
		return hidden, err
	})
	if hidden || file.Hidden != 0 {
		return model.Forbidden.Errorf("a rule hides some of what %s holds, so only a person may move it", file.Path)
	}
	return err
}

// hasMaskedMembers reports whether a record's bytes have secrets that only its members know of.
func (m *memberRules) hasMaskedMembers(file *model.Record) (bool, error) {
	if !file.HasMembers || !m.host.Masks(file.Path) {
		return false, nil
	}
	return storage.Look(m.host.Store, func(v *storage.View) (masked bool, err error) {
		err = v.Members(m.host.ID, file.Path, func(s model.Stamp) bool { masked = s.Masked; return !masked })
		return masked, err
	})
}

// checkMembersReread refuses a new name under which a file's members might be masked less.
func (m *memberRules) checkMembersReread(file *model.Record) error {
	masked, err := m.hasMaskedMembers(file)
	switch {
	case masked:
		return model.Forbidden.Errorf("%s has secrets that might not be masked there; keep its extension, and stay outside your own pad folder", file.Path)
	case file.HasMembers && file.Extractor == "" && m.host.Masks(file.Path):
		return errBeingRead(file.Path)
	}
	return err
}

func errBeingRead(path string) error {
	return model.Conflict.Errorf("the members of %s are being read; try again in a moment", path)
}

// movableHolders returns the records at paths that have members, if all may be moved.
func (m *memberRules) movableHolders(ctx context.Context, paths []string) (holders []*model.Record, err error) {
	for _, path := range paths {
		r, err := m.host.RecordAt(path)
		if r != nil && r.HasMembers {
			holders, err = append(holders, r), m.checkMembersMove(ctx, r)
		}
		if err != nil {
			return nil, err
		}
	}
	return holders, nil
}

// moveMembers has members follow a file that has moved on its host. Failing that, the
// file is left to be read again.
func (m *memberRules) moveMembers(ctx context.Context, old, moved *model.Record) {
	if !old.HasMembers {
		return
	}
	rules, err := m.rulesAt(ctx, moved.Path)
	if err == nil {
		err = ingest.MoveMembers(ctx, m.host, old, moved, rules)
	}
	if err != nil || moved.Hidden != 0 || moved.Extractor == "" {
		moved.Extractor = ""
		m.schedule.Mark(old.Path)
		m.schedule.Mark(moved.Path)
	}
}

// dropMembers deletes the members of the change's file, if that is gone or holds none any more.
func (c *change) dropMembers(ctx context.Context) {
	if !c.old.record.HasMembers {
		return
	}
	now, err := c.host.RecordAt(c.Path)
	if err == nil && (now == nil || !now.HasMembers) {
		err = ingest.DeleteMembers(context.WithoutCancel(ctx), c.host, c.Path)
	}
	if err != nil {
		c.schedule.Mark(c.Path)
	}
}
