package source

import (
	"context"
	"encoding/json"
	"io/fs"
	"time"

	"inseam/storage/model"
)

// FolderMover is a Writer that can rename a folder.
type FolderMover interface {
	// MoveFolder renames a folder in one step, makes missing folders, and fails with
	// Conflict where to exists. A file whose version changes with that is read again.
	MoveFolder(ctx context.Context, from, to string) error
}

// Disk is a Writer to a file system, where a file is more than its bytes and a
// folder is more than a prefix.
type Disk interface {
	FolderMover

	// Append adds data to the end of a file, which stays the same file, so that what
	// others append meanwhile or later is kept. An empty version stands for any. It
	// returns ErrRewrite, with nothing changed, where it cannot be done that way.
	Append(ctx context.Context, path string, data []byte, version string) (Entry, error)

	// Metadata describes the file at path.
	Metadata(ctx context.Context, path string) (Metadata, error)

	// Restore is Write of bytes that the file had before. A file that it creates gets
	// all of the metadata that the host allows. One that exists gets only the time:
	// its permissions may have been narrowed since.
	Restore(ctx context.Context, path string, data []byte, version string, was Metadata) (Entry, error)

	// RemoveFolder removes an empty folder, and fails on any other.
	RemoveFolder(ctx context.Context, dir string) error
}

// ErrRewrite tells the caller of Append to write the whole file instead.
var ErrRewrite = model.Invalid.Errorf("the file cannot be appended to in place")

// MaxMetadata bounds encoded Metadata, and MaxAttributes the names and values in it.
const (
	MaxMetadata   = 200 << 10
	MaxAttributes = 128 << 10
)

// Metadata is what a file has besides its bytes. It is stored with versions, so its
// JSON names stay.
type Metadata struct {
	Mode     fs.FileMode `json:"mode"`
	Modified time.Time   `json:"modified"`
	// Owner is nil where the system has no numeric ids.
	Owner *Owner `json:"owner,omitempty"`
	// Attributes are the extended ones, which on Linux include access control lists.
	Attributes []Attribute `json:"attributes,omitempty"`
}

// Owner is a user and a group.
type Owner struct {
	User  int `json:"user"`
	Group int `json:"group"`
}

// Attribute is an extended attribute.
type Attribute struct {
	Name  []byte `json:"name"`
	Value []byte `json:"value"`
}

// ModeBits are those of a mode that chmod sets.
const ModeBits = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky

// Encode returns m as text.
func (m Metadata) Encode() string {
	text, _ := json.Marshal(m) // Only a year past 9999 fails, and gives no metadata.
	return string(text)
}

// DecodeMetadata undoes Encode.
func DecodeMetadata(text string) (m Metadata, ok bool) {
	err := json.Unmarshal([]byte(text), &m)
	return m, err == nil
}

// Edited returns what a file with this metadata has once it holds new bytes. As
// with any write, those do not inherit the right to run as someone else.
func (m Metadata) Edited() Metadata {
	kept := Metadata{Mode: m.Mode &^ fs.ModeSetuid, Owner: m.Owner}
	for _, a := range m.Attributes {
		if string(a.Name) != "security.capability" {
			kept.Attributes = append(kept.Attributes, a)
		}
	}
	return kept
}

// Restored returns what a file with this metadata has once it holds the bytes
// again that it had with was.
func (m Metadata) Restored(was Metadata) Metadata {
	m = m.Edited()
	m.Modified = was.Modified
	if m.Mode == was.Mode&^fs.ModeSetuid && m.Owner != nil && was.Owner != nil && *m.Owner == *was.Owner {
		m.Mode = was.Mode
	}
	return m
}
