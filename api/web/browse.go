package web

import (
	"slices"
	"strings"

	"inseam/api/ops"
	"inseam/hostsync/status"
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
	hosts  *ops.Hosts
}

func (s *browsePages) pages() []page {
	return []page{{path: browsePath, tab: "Browse", show: atAddress(s.showFolder)}}
}

type browsePage struct {
	// Address is the folder's, and empty at the top, where the folders are hosts.
	Address, Glob string
	Host          ops.HostInfo
	// Folders and Documents are those on this page, and the counts are of all.
	Folders                    []shownFolder
	Documents                  []ops.Record
	FolderCount, DocumentCount int64
	Paging                     paging
}

type shownFolder struct {
	Address string
	Offline bool
}

func (s *browsePages) showFolder(v *visit) error {
	var data browsePage
	a, _, err := model.ParsePrefix(v.query.Get("address"), v.in.Name)
	if err != nil {
		return err
	}
	if a.Host != "" {
		data.Address = strings.TrimSuffix(a.String(), "/") + "/"
		if data.Host, err = s.hosts.Status(v.person, v.in.ID, a.Host); err != nil {
			return err
		}
	}
	if a.Path != "" {
		data.Glob = "/" + globSigns.Replace(strings.TrimSuffix(a.Path, "/")) + "/"
	}
	folder, err := s.finder.Folder(v.actor, data.Address)
	if err != nil {
		return err
	}
	data.FolderCount, data.DocumentCount = int64(len(folder.Folders)), int64(len(folder.Documents))
	var addresses []string
	addresses, data.Paging = pageOf(v, slices.Concat(folder.Folders, folder.Documents), entriesPerPage)
	for _, address := range addresses {
		if err := s.addEntry(v, &data, address); err != nil && model.KindOf(err) != model.NotFound {
			return err
		}
	}
	return v.render("browse", data)
}

func (s *browsePages) addEntry(v *visit, p *browsePage, address string) error {
	switch {
	case p.Address == "":
		host, err := s.hosts.Status(v.person, v.in.ID, hostOf(address))
		p.Folders = append(p.Folders, shownFolder{address, host.State == string(status.Offline)})
		return err
	case strings.HasSuffix(address, "/"):
		p.Folders = append(p.Folders, shownFolder{Address: address})
		return nil
	}
	got, err := s.reader.Get(v.ctx, v.actor, ops.GetInput{Address: address})
	if err == nil && !got.Record.Deleted {
		p.Documents = append(p.Documents, got.Record)
	}
	return err
}

// Above is the address whose crumbs lead up to the folder.
func (p browsePage) Above() string { return strings.TrimSuffix(p.Address, "/") }
