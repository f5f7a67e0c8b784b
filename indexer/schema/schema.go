// Package schema says which fields a document can have, how a filter's value is
// compared with theirs, and which terms stand for them in an index.
//
// A reader puts fields into a record under the names here. A name that is not in the
// table, such as a key of a note's front matter, is a field that matches as a whole.
package schema

import (
	"cmp"
	"strings"
	"time"

	"inseam/storage/model"
)

// The names of the fields.
const (
	Type    = "type"
	From    = "from"
	To      = "to"
	Thread  = "thread"
	Message = "message" // a mail's own id, in the form of a thread's
	Has     = "has"
	Date    = "date"
	Author  = "author"
	Tag     = "tag"
	Alias   = "alias"
	LinksTo = "linksto"
	Defines = "defines"
	// Encoding is set on a text whose encoding had to be guessed from too little.
	Encoding = "encoding"
)

// Attachment is the value of Has for a mail with one.
const Attachment = "attachment"

// Field is a line of the table.
type Field struct {
	Name string
	// Of is the type whose documents all have the field, if only without a value.
	Of string
	// Reserved keeps front matter from setting it.
	Reserved bool

	comparison comparison
}

var table = []Field{
	{Name: Type},
	{Name: From, Of: Mail, comparison: byWords},
	{Name: To, Of: Mail, comparison: byWords},
	{Name: Thread, Of: Mail},
	{Name: Message, Reserved: true},
	{Name: Has, Of: Mail},
	{Name: Author, comparison: byWords},
	{Name: Tag, Of: Note, comparison: asTag},
	{Name: Alias, Of: Note},
	{Name: LinksTo, Of: Note, comparison: asLink, Reserved: true},
	{Name: Defines, Of: Code, Reserved: true},
	{Name: Encoding, Reserved: true},
}

// Named returns the field of a name in lower case.
func Named(name string) Field {
	for _, f := range table {
		if f.Name == name {
			return f
		}
	}
	return Field{Name: name}
}

// Values returns a record's values of the field. Those of Defines are in its text alone.
func (f Field) Values(r *model.Record) []string {
	if f.Name == Type {
		return Types(r)
	}
	return r.Fields.Values(f.Name)
}

// Shown returns a record's fields with all of its Types.
func Shown(r *model.Record) model.Fields {
	var shown strings.Builder
	shown.WriteString(string(model.Fields("").With(Type, Types(r)...)))
	for name, value := range r.Fields.All() {
		if name != Type && name != Message {
			shown.WriteString(string(model.Fields("").With(name, value)))
		}
	}
	return model.Fields(shown.String())
}

// plurals has the keys that Obsidian and site generators use for a field.
var plurals = map[string]string{"tags": Tag, "aliases": Alias, "authors": Author}

// Key returns the name of the field that a key of front matter, or a filter, means.
func Key(key string) string {
	key = strings.Join(strings.Fields(fold(key)), "-")
	return cmp.Or(plurals[key], key)
}

// sent returns a mail's Date, and false for any other document.
func sent(r *model.Record) (time.Time, bool) {
	if r.Fields.Get(Type) != Mail {
		return time.Time{}, false
	}
	date, err := time.Parse(time.RFC3339, r.Fields.Get(Date))
	return date.UTC(), err == nil
}

// SetModified gives a record the time of its file, or if it is a mail that of its Date.
// A Date in the future, as spam has, would stay the newest for ever, and does not count.
func SetModified(r *model.Record, ofFile time.Time) {
	r.Modified = ofFile.UTC()
	if date, isMail := sent(r); isMail && date.Before(r.SyncedAt.Add(24*time.Hour)) {
		r.Modified = date
	}
}
