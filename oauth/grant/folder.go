package grant

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"inseam/oauth/internal/rows"
	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

var (
	// folderOwnerTable is keyed by network and name. Its rows are never removed
	// while the network lasts, so that nobody inherits another's notes.
	folderOwnerTable = storage.NewTable[model.PersonID]("pad-folder-owner")
	// folderTable is keyed by person, network and name.
	folderTable = storage.NewTable[Folder]("pad-folder")
)

// Folder is one of a person's folders under the pad's agents/.
type Folder struct {
	Name string `json:"name"`
	// Client, Site and Granted tell of the last grant that it was given to.
	Client  string    `json:"client"`
	Site    string    `json:"site,omitempty"`
	Granted time.Time `json:"granted"`
}

// Folders lists a person's pad folders in a network, by name.
func (s *Grants) Folders(person model.PersonID, network model.NetworkID) ([]Folder, error) {
	v := s.store.View()
	defer v.Close()
	return rows.Collect(v, folderTable, rows.Under(person)+rows.Under(network), func(Folder) bool { return true })
}

// claimFolder gives g the folder that it names, or else the one that follows
// from its client id. Where that is another person's, it derives a name.
func (s *Grants) claimFolder(tx *storage.Tx, g *Grant) (string, error) {
	wanted := cmp.Or(g.Folder, segment(g.ClientID))
	for name, attempt := wanted, 0; ; attempt++ {
		owner, taken, err := folderOwnerTable.Get(tx.View, rows.Under(g.Network)+name)
		if err != nil {
			return "", err
		}
		if !taken || owner == g.Person {
			folderOwnerTable.Put(tx, rows.Under(g.Network)+name, g.Person)
			folderTable.Put(tx, rows.Under(g.Person)+rows.Under(g.Network)+name, Folder{name, g.Name, g.Site, tx.Now()})
			tx.OnCommit(func() { s.cache.folders.Add(1) })
			return name, nil
		}
		name = wanted + suffix(fmt.Sprint(g.Person, attempt))
	}
}

// EraseOrphans empties the folders of people who were removed. Each sweep repeats
// it, for the sake of a crash or of a write that was under way.
func (s *Grants) EraseOrphans(ctx context.Context) error {
	v := s.store.View()
	defer v.Close()
	var failed error
	err := folderOwnerTable.Each(v, "", func(key string, owner model.PersonID) bool {
		network, name, _ := strings.Cut(key, "/")
		id, _ := strconv.ParseUint(network, 10, 64) // No network has the id 0.
		if pad := s.store.Directory().HostNamed(model.NetworkID(id), model.Pad); pad != nil && s.people.Get(owner) == nil {
			failed = s.erase(ctx, v, pad.ID, model.AgentsFolder+name+"/")
		}
		return failed == nil
	})
	return errors.Join(err, failed)
}

// erase removes the files, records, forwards and versions that v sees under prefix.
func (s *Grants) erase(ctx context.Context, v *storage.View, pad model.HostID, prefix string) error {
	var paths []string
	var versions []*storage.Version
	note := func(path string) bool { paths = append(paths, path); return true }
	err := errors.Join(
		v.PadFiles(pad, prefix, func(f *storage.PadFile) bool { return note(f.Path) }),
		v.Stamps(pad, prefix, "", func(stamp model.Stamp) bool { return note(stamp.Path) }),
		v.Forwards(pad, prefix, func(f *model.Forward) bool { return note(f.Path) }),
		v.HostVersions(pad, prefix, func(version *storage.Version) bool { versions = append(versions, version); return true }),
	)
	return errors.Join(err,
		storage.CommitEach(ctx, s.store, storage.Control, versions, func(tx *storage.Tx, version *storage.Version) error {
			tx.DropVersion(version)
			return nil
		}),
		storage.CommitEach(ctx, s.store, storage.Control, paths, func(tx *storage.Tx, path string) error {
			tx.DeletePadFile(pad, path)
			return tx.Forget(pad, path)
		}),
	)
}

// segment returns id if it makes a plain folder name, and otherwise a readable
// name that only id leads to.
func segment(id string) string {
	if ticket.ConsistsOf(id, 1, 64, "-._") && ticket.ConsistsOf(id[:1], 1, 1, "") {
		return id
	}
	return model.Slug(strings.TrimPrefix(id, "https://"), "agent") + suffix(id)
}

func suffix(of string) string { return "-" + hex.EncodeToString(ticket.HashOf(of)[:5]) }
