// Package notebook reads Jupyter notebooks, of format 4 and of format 3.
package notebook

import (
	"cmp"
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"sync"

	"inseam/indexer/extract/charset"
	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/title"
)

type notebook struct {
	Cells      []cell
	Worksheets []struct{ Cells []cell }
	Metadata   struct {
		Title        string
		Kernelspec   struct{ Language string }
		LanguageInfo struct{ Name string } `json:"language_info"`
	}
}

type cell struct {
	Type          string `json:"cell_type"`
	Level         int
	Source, Input lines
	Outputs       []output
}

type output struct {
	Text          lines
	Ename, Evalue string
	Data          struct {
		Plain    lines `json:"text/plain"`
		Markdown lines `json:"text/markdown"`
	}
}

// lines is text that is stored either whole or as a list of lines.
type lines string

func (l *lines) UnmarshalJSON(data []byte) error {
	var list []string
	if json.Unmarshal(data, &list) != nil {
		list = []string{""}
		_ = json.Unmarshal(data, &list[0]) // anything else is not text
	}
	*l = lines(strings.Join(list, ""))
	return nil
}

// noise matches inlined files and a terminal's colours.
var noise = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`data:[\w/+.-]+;base64,[A-Za-z0-9+/=]+|\x1b\[[0-9;]*[A-Za-z]`)
})

func (l lines) String() string {
	text := string(l)
	if strings.Contains(text, ";base64,") || strings.Contains(text, "\x1b") {
		return noise().ReplaceAllString(text, "")
	}
	return text
}

// Read writes a notebook's prose, code and textual outputs.
func Read(w *markdown.Writer, data []byte) error {
	text, _ := charset.Decode(data, "")
	var n notebook
	err := json.Unmarshal(text, &n)
	// Metadata is free-form, so a field of an unexpected type is no fault.
	if _, odd := errors.AsType[*json.UnmarshalTypeError](err); err != nil && !odd {
		return err
	}
	for _, sheet := range n.Worksheets {
		n.Cells = append(n.Cells, sheet.Cells...)
	}
	w.SetTitle(n.Metadata.Title)
	language := cmp.Or(n.Metadata.LanguageInfo.Name, n.Metadata.Kernelspec.Language)
	for _, c := range n.Cells {
		source := cmp.Or(c.Source, c.Input).String()
		switch c.Type {
		case "code":
			w.Code(language, source)
		case "heading":
			w.Heading(c.Level, source)
		default:
			if len(w.Text()) == 0 {
				w.SetTitle(title.Markdown([]byte(source)))
			}
			w.Paragraph(source)
		}
		for _, o := range c.Outputs {
			w.Code("output", cmp.Or(o.Text, o.Data.Markdown, o.Data.Plain).String())
			w.Aside(o.Ename, lines(o.Evalue).String())
		}
	}
	return nil
}
