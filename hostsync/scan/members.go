package scan

import (
	"slices"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/indexer/extract"
	"inseam/storage/model"
)

// memberCheck judges members, which no listing has, by their files. It is given stamps
// in the order of their paths, so a file's comes before its members'.
type memberCheck struct {
	pass       *pass
	difference *difference
	entries    map[string]*source.Entry
	// files has the rules within each file whose record says that it has members.
	files map[string]exclude.Members
}

func (c memberCheck) noteFile(file model.Stamp) {
	if !file.HasMembers {
		return
	}
	rules := c.pass.survey.RulesAt(file.Path).Members(file.Path, c.pass.listing.Rules)
	c.files[file.Path] = rules
	if file.Hidden != 0 && file.Hidden != rules.Sum {
		c.outdate(file.Path)
	}
}

func (c memberCheck) outdate(file string) {
	if c.difference.listed[file] == current {
		c.difference.listed[file] = outdated
	}
}

func (c memberCheck) visit(member model.Stamp) {
	d, file := c.difference, member.File()
	rules, known := c.files[file]
	switch {
	case !c.pass.covers(file) || c.pass.touched.has(file):
	case !known:
		// A listed file without a record may be half moved, and is about to be read.
		if (c.entries[file] == nil || d.listed[file] != 0) && !slices.Contains(d.orphans, file) {
			d.orphans = append(d.orphans, file)
		}
	case c.entries[file] == nil: // They stay or go with it.
	case rules.Hides(member.Path):
		d.excluded = append(d.excluded, member.Path)
	case !c.pass.queue.Reader.Current(member):
		c.outdate(file)
	}
}

// tooLong reports whether a file that was taken as one text is now read in parts.
func tooLong(stamp model.Stamp, e *source.Entry) bool {
	if stamp.HasMembers || e.Size <= extract.MaxWholeText {
		return false
	}
	format, _ := extract.ForMime(stamp.Mime, extract.Options{})
	return format.ForSize(e.Size).Members
}
