package ops

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/collate"
	"golang.org/x/text/language"

	"inseam/storage/model"
)

// Folder is the addresses of all that lies directly in a folder. Each list is in the
// order that people expect: by letter whatever its case, and 2 before 10.
type Folder struct{ Folders, Documents []string }

// Folder lists a folder, or for "" the hosts. It reads no record.
func (s *Finder) Folder(c Caller, address string) (Folder, error) {
	l := &lister{shallow: true, addressesOnly: true, room: math.MaxInt, bytes: math.MaxInt}
	if err := s.fill(l, c, address, ""); err != nil {
		return Folder{}, err
	}
	f := Folder{Folders: l.out.Folders}
	for _, entry := range l.out.Entries {
		f.Documents = append(f.Documents, entry.Address)
	}
	sortByName(f.Folders)
	sortByName(f.Documents)
	return f, nil
}

func sortByName(addresses []string) {
	type keyed struct {
		key     []byte
		address string
	}
	collator, keys, all := collate.New(language.Und, collate.Loose), new(collate.Buffer), make([]keyed, len(addresses))
	for i, address := range addresses {
		name := strings.TrimSuffix(address, "/")
		name = numbers.ReplaceAllStringFunc(name[strings.LastIndexByte(name, '/')+1:], withLength)
		all[i] = keyed{collator.KeyFromString(keys, name), address}
	}
	slices.SortStableFunc(all, func(a, b keyed) int { return bytes.Compare(a.key, b.key) })
	for i, k := range all {
		addresses[i] = k.address
	}
}

var numbers = regexp.MustCompile(`[0-9]+`)

// withLength makes a number sort by its value. The collator's own option puts 000 last.
func withLength(number string) string {
	number = strings.TrimLeft(number, "0")
	return fmt.Sprintf("%03d%s", len(number), number)
}

// Membership tells whether a document holds others, or lies within a file.
func (r Record) Membership() (m model.Membership) {
	if r.stored != nil {
		m = r.stored.Membership
	}
	return m
}
