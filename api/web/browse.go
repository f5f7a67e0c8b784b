package web

import (
	"strings"

	"inseam/api/ops"
	"inseam/storage/model"
)

const (
	browsePath     = "/browse"
	entriesPerPage = 100
)

var globSigns = strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "]", `\]`, "{", `\{`, "}", `\}`)

// browsePages list folders.
type browsePages struct {
	finder *ops.Finder
	reader *ops.Reader
}

func (s *browsePages) pages() []page {
	return []page{
		{path: browsePath, tab: "Browse", show: atAddress(s.showFolder)},
	}
}

type browsePage struct {
	// Address is the folder's, and empty at the top, where the folders are hosts.
	Address    string
	Host, Glob string
	Folders    []string
	Documents  []ops.Record
	Paging     paging
}

func (s *browsePages) showFolder(v *visit) error {
	var data browsePage
	a, _, err := model.ParsePrefix(v.query.Get("address"), v.in.Name)
	if err != nil {
		return err
	}
	if a.Host != "" {
		data.Address, data.Host = strings.TrimSuffix(a.String(), "/")+"/", a.Host
	}
	if a.Path != "" {
		data.Glob = globSigns.Replace(strings.TrimSuffix(a.Path, "/")) + "/"
	}
	list, err := s.finder.List(v.ctx, v.actor, ops.ListInput{Prefix: data.Address, After: v.query.Get("after"), Limit: entriesPerPage, Shallow: true})
	if err != nil {
		return err
	}
	data.Folders = list.Folders
	for _, entry := range list.Entries {
		got, err := s.reader.Get(v.ctx, v.actor, ops.GetInput{Address: entry.Address})
		if err == nil && !got.Record.Deleted {
			data.Documents = append(data.Documents, got.Record)
		} else if err != nil && model.KindOf(err) != model.NotFound {
			return err
		}
	}
	if list.More {
		data.Paging.Next = v.with("after", list.Next)
	}
	return v.render("browse", data)
}

// Above is the address whose crumbs lead up to the folder.
func (p browsePage) Above() string { return strings.TrimSuffix(p.Address, "/") }
