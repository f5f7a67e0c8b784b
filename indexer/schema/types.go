package schema

import (
	"path"
	"slices"
	"strings"

	"inseam/indexer/outline"
	"inseam/storage/model"
)

// The types that a reader or a filter needs by name.
const (
	Mail = "mail"
	Note = "note"
	Code = "code"
)

// mimeTypes gives the type of the media types that contain one of some texts. The first match counts.
var mimeTypes = []struct {
	name  string
	texts []string
}{
	{Note, []string{"text/markdown", "text/x-rst", "text/asciidoc", "text/x-org"}},
	{Mail, []string{"message/", "ms-outlook"}},
	{"pdf", []string{"application/pdf"}},
	{"sheet", []string{"spreadsheet", "ms-excel", "apple.numbers", "text/csv", "tab-separated"}},
	{"slides", []string{"presentation", "ms-powerpoint", "apple.keynote"}},
	{"document", []string{"wordprocessing", "opendocument.text", "msword", "apple.pages", "/rtf", "/epub", "text/x-tex"}},
	{"web", []string{"html"}},
	{"picture", []string{"image/", "opendocument.graphics"}},
	{"archive", []string{"/zip", "/x-tar", "compressed-tar", "7z-compressed", "x-rar", "/gzip", "x-bzip2", "x-xz", "/zstd", "/mbox"}},
	{Code, []string{"ipynb", "/sql", "text/css"}},
}

// Types returns all that type: finds a record by: the types that its reader or its
// host gave it, that of its media type, and its extension.
func Types(r *model.Record) []string {
	types := r.Fields.Values(Type)
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(r.Path), "."))
	ofMime := typeOfMime(r.Mime)
	switch {
	case extension == "mht", extension == "mhtml": // a page that is saved in the form of a mail
		types, ofMime = nil, "web"
	case extension == "txt" && r.Mime == "text/plain":
		ofMime = Note
	case ofMime == Note && types != nil: // An issue is in Markdown too.
		ofMime = ""
	}
	for _, name := range []string{ofMime, extension} {
		if name != "" && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

func typeOfMime(mime string) string {
	if outline.HasDefinitions(mime) {
		return Code
	}
	for _, t := range mimeTypes {
		if slices.ContainsFunc(t.texts, func(text string) bool { return strings.Contains(mime, text) }) {
			return t.name
		}
	}
	return ""
}
