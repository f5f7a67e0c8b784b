package ops

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"inseam/storage"
	"inseam/storage/model"
)

// versionsListed keeps the record of a much-edited document to a readable size.
const versionsListed = 200

// Reader describes and reads one document.
type Reader struct {
	*core
	outlines *outlineCache
	// wholeTexts is for documents that are in memory whole.
	wholeTexts *Budget
	// originals is for the files whose pages are being drawn, or that are searched for secrets.
	originals *Budget
	// verdicts says of some documents whether their bytes are refused.
	verdicts *lru.Cache[verdictKey, bool]
}

func newReader(c *core) *Reader {
	verdicts, _ := lru.New[verdictKey, bool](verdictsKept) // Only a size of 0 fails.
	return &Reader{c, newOutlineCache(), NewBudget(64 << 20), NewBudget(maxDrawn), verdicts}
}

// GetInput names one document.
type GetInput struct {
	Address string `json:"address"`
	Follow  bool   `json:"follow,omitempty" doc:"Follow a forward to the document's present address"`
	Section string `json:"section,omitempty" doc:"Outline only this section, in more depth"`
}

// GetResult holds a record or a forward.
type GetResult struct {
	Record Record `json:"record"`
}

// Record describes a document, or with no Details the forward that one left.
type Record struct {
	ID      string `json:"id"`
	Address string `json:"address"`
	*Details
	Deleted  bool      `json:"deleted,omitempty"`
	MovedTo  string    `json:"movedTo,omitempty"`
	Versions []Version `json:"versions,omitempty"`
	// MoreVersions counts the older ones that are kept but not listed.
	MoreVersions int `json:"moreVersions,omitempty"`

	stored *model.Record
}

// Details are what only a live document has.
type Details struct {
	Host     string    `json:"host"`
	Title    string    `json:"title"`
	Mime     string    `json:"mime"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	SyncedAt time.Time `json:"syncedAt"`
	Content  string    `json:"content,omitempty"`
	ETag     string    `json:"etag"`
	Depth    string    `json:"depth"`
	Reason   string    `json:"reason,omitempty"`
	Structure
}

// Version is an earlier state of a document, and who replaced it.
type Version struct {
	ETag     string    `json:"etag"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	By       string    `json:"by"`
	// Successor is the etag that the change left, and "" after a delete.
	Successor string `json:"-"`
}

// Get returns what the catalog has at an address, without the text's Structure.
func (s *Reader) Get(_ context.Context, c Caller, in GetInput) (*GetResult, error) {
	p, err := s.locate(c, "get", model.Search, in.Address)
	if err != nil {
		return nil, err
	}
	v := s.store.View()
	defer v.Close()
	t := forwards{v, c, model.Search, p.host}
	record, forward, err := t.at(p.path)
	if forward != nil && in.Follow {
		record, forward, err = t.follow(forward)
	}
	var out Record
	switch {
	case err != nil:
		return nil, err
	case record != nil:
		if p, err = s.placeOf(record); err != nil {
			return nil, err
		}
		out = Record{ID: s.store.PublicID(record.ID), Details: details(p.host, record), stored: record}
	case forward != nil:
		p.path = forward.Path
		host, path, err := t.next(forward)
		if err != nil {
			return nil, err
		}
		out = Record{ID: s.store.PublicID(forward.ID), Deleted: true, MovedTo: s.store.Directory().Address(host, path)}
	default:
		return nil, s.notFound(p)
	}
	out.Address = s.address(p)
	earlier, err := versions(v, c, p)
	out.MoreVersions = max(len(earlier)-versionsListed, 0)
	successor := ""
	if record != nil {
		successor = record.ETag()
	}
	for _, version := range earlier[:len(earlier)-out.MoreVersions] {
		if version.Result != (storage.Result{}) {
			successor = version.Result.ETag
		}
		out.Versions = append(out.Versions, Version{version.ETag(), version.ShownSize(), shown(version.Modified), version.By, successor})
		successor = version.ETag()
	}
	s.auditLookup(c, "get", p, "")
	return &GetResult{out}, err
}

func (s *core) placeOf(r *model.Record) (place, error) {
	host := s.store.Directory().Host(r.Host)
	if host == nil {
		return place{}, model.NotFound.Errorf("the document's host was just removed")
	}
	return place{host, r.Path}, nil
}

func details(host *model.Host, r *model.Record) *Details {
	d := &Details{
		Host: host.Name, Title: r.Name(), Mime: r.Mime, Size: r.ShownSize(), Modified: shown(r.Modified), SyncedAt: shown(r.SyncedAt),
		Content: r.Content(), ETag: r.ETag(), Depth: depth(r), Reason: r.Reason,
	}
	if r.InParts() && !r.Expected {
		d.Reason = ""
	}
	return d
}

func depth(r *model.Record) string {
	if r.ShowsText() {
		return "text"
	}
	return "name"
}
