package ops

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"inseam/storage"
	"inseam/storage/model"
)

const (
	defaultLimit = 100
	// entryBytes is the most JSON that an entry of a list or a change takes besides its addresses.
	entryBytes = 120
	// beyond sorts after every path that starts with what it is appended to.
	beyond = "\xff"
	// stepsBeforeSeek is about how many paths can be skipped for the cost of a seek.
	stepsBeforeSeek = 32
)

// Finder finds documents: by words, by a pattern, by address, or by when they changed.
type Finder struct{ *core }

// ListInput names a page of addresses.
type ListInput struct {
	Prefix  string `json:"prefix,omitempty" doc:"Such as notes/ or notes/2026/; empty for everything"`
	After   string `json:"after,omitempty" doc:"The last result's next"`
	Limit   int    `json:"limit,omitempty" range:"1-1000" default:"100"`
	Shallow bool   `json:"shallow,omitempty" doc:"Stop at the next / and give folders"`
}

// ListResult is a page of addresses. Folders count towards the limit.
type ListResult struct {
	Entries []ListEntry `json:"entries"`
	Folders []string    `json:"folders,omitzero"`
	More    bool        `json:"more"`
	Next    string      `json:"next"`
}

// ListEntry is one live document.
type ListEntry struct {
	Address  string    `json:"address"`
	ID       string    `json:"id"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
}

// prefix is the start of the addresses that a call is about.
type prefix struct {
	model.Address
	wholeHost bool
}

func (p prefix) hasHost(h *model.Host) bool {
	return h.Name == p.Host || !p.wholeHost && strings.HasPrefix(h.Name, p.Host)
}

// spellings are the path as given and its other Unicode forms.
func (p prefix) spellings() []string {
	return slices.Compact([]string{p.Path, norm.NFC.String(p.Path), norm.NFD.String(p.Path)})
}

func (s *Finder) parsePrefix(c Caller, verb, text string) (prefix, error) {
	network := s.networkName(c)
	a, wholeHost, err := model.ParsePrefix(text, network)
	if err == nil && (a.Network != network || wholeHost && !c.reaches(model.Search, s.store.Directory().HostNamed(c.Network, a.Host))) {
		err = notAllowed(verb, strings.TrimSuffix(a.String(), "//"))
	}
	return prefix{a, wholeHost}, err
}

// List returns the live documents under a prefix, in byte order.
func (s *Finder) List(_ context.Context, c Caller, in ListInput) (*ListResult, error) {
	l := &lister{shallow: in.Shallow, room: cmp.Or(in.Limit, defaultLimit), bytes: pageBytes(in.Limit)}
	if err := s.fill(l, c, in.Prefix, in.After); err != nil {
		return nil, err
	}
	s.auditLookup(c, "list", place{}, in.Prefix)
	return &l.out, nil
}

// fill gives a lister what lies under a prefix and comes after an address.
func (s *Finder) fill(l *lister, c Caller, under, last string) error {
	p, err := s.parsePrefix(c, "list", under)
	if err != nil {
		return err
	}
	after, _, err := model.ParsePrefix(last, p.Network)
	if err != nil || after.Network != p.Network {
		return model.Invalid.Errorf("after must be the next of an earlier list, or an address in the network %s", p.Network)
	}
	l.store, l.view, l.caller, l.out.Entries = s.store, s.store.View(), c, []ListEntry{}
	defer l.view.Close()
	if l.shallow {
		l.out.Folders = []string{}
	}
	for _, h := range s.store.Directory().Hosts(c.Network) {
		if !p.hasHost(h) || !c.reaches(model.Search, h) || last != "" && h.Name+"/" < after.Host+"/" {
			continue
		}
		if err := l.host(h, p, after); err != nil || l.err != nil || l.out.More {
			return cmp.Or(err, l.err)
		}
	}
	l.out.Next = ""
	return nil
}

// lister fills one page.
type lister struct {
	store   *storage.Store
	view    *storage.View
	caller  Caller
	shallow bool
	// addressesOnly leaves the rest of each entry empty.
	addressesOnly bool
	// room is how many more entries fit, and bytes how much more JSON.
	room, bytes int
	// err is why an entry could not be added.
	err error
	out ListResult
}

func (l *lister) host(h *model.Host, p prefix, after model.Address) error {
	root := model.Address{Network: p.Network, Host: h.Name}.String()
	if l.shallow && !p.wholeHost {
		if after.Host != h.Name {
			l.add(root, 0)
		}
		return nil
	}
	from := ""
	if after.Host == h.Name {
		from = after.Path
	}
	if l.shallow && strings.HasSuffix(from, "/") && len(from) > len(p.Path) {
		from += beyond
	}
	for _, spelling := range p.spellings() {
		room := l.room
		if err := l.walk(h, root, spelling, from); err != nil || l.room != room || l.out.More {
			return err
		}
		if spelling != "" && strings.HasPrefix(from, spelling) {
			break
		}
	}
	return nil
}

// walk adds a host's paths, and jumps over each folder that is hidden from the
// caller or given as a whole.
func (l *lister) walk(h *model.Host, root, start, from string) error {
	for {
		skipping, skipped := "", 0
		err := l.view.Stamps(h.ID, start, from, func(stamp model.Stamp) bool {
			if skipping != "" && strings.HasPrefix(stamp.Path, skipping) {
				skipped++
				return skipped < stepsBeforeSeek
			}
			skipping, skipped = "", 0
			if model.IsPart(stamp.Path) {
				return true
			}
			if space := h.Space(stamp.Path); !l.caller.Allows(model.Search, space) {
				if space.Folder != "" {
					skipping = model.AgentsFolder + space.Folder + "/"
				}
				return true
			}
			if slash := strings.IndexByte(stamp.Path[len(start):], '/'); l.shallow && slash >= 0 {
				skipping = stamp.Path[:len(start)+slash+1]
				return l.add(root+skipping, 0)
			}
			return l.add(root+stamp.Path, stamp.ID)
		})
		if err != nil || skipped < stepsBeforeSeek {
			return err
		}
		from = skipping + beyond
	}
}

// add adds a document, or with no id a folder, and reports whether it fitted.
func (l *lister) add(address string, id model.RecordID) bool {
	size := encodedLen(address)
	l.bytes -= size + entryBytes
	switch {
	// The last address is given again as Next.
	case l.room == 0, l.bytes < size+entryBytes && l.out.Next != "":
		l.out.More = true
		return false
	case id == 0:
		l.out.Folders = append(l.out.Folders, address)
	case l.addressesOnly:
		l.out.Entries = append(l.out.Entries, ListEntry{Address: address})
	default:
		var r *model.Record
		if r, l.err = l.view.Record(id); r == nil {
			return l.err == nil
		}
		l.out.Entries = append(l.out.Entries, ListEntry{address, l.store.PublicID(id), r.ShownSize(), shown(r.Modified)})
	}
	l.room--
	l.out.Next = address
	return true
}
