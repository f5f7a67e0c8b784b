package model

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"
)

// Internal ids come from one counter, start at 1 and are never used twice.
type (
	// NetworkID identifies a network.
	NetworkID uint64
	// HostID identifies a host.
	HostID uint64
	// PersonID identifies a person.
	PersonID uint64
	// GrantID identifies a grant.
	GrantID uint64
	// RecordID identifies a document through its edits and moves.
	RecordID uint64
)

const (
	// HomeNetwork is the network that a new store has.
	HomeNetwork = "home"
	// Pad is the name and the kind of the host that every network has.
	Pad = "pad"
	// AgentsFolder holds the agents' own folders in the pad.
	AgentsFolder = "agents/"
)

// Network is a set of hosts and the people who share them.
type Network struct {
	ID      NetworkID `json:"id"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
}

// Host is a source of documents, as it was set up.
type Host struct {
	ID      HostID    `json:"id"`
	Network NetworkID `json:"network"`
	// Name is the id in addresses; Title is for people.
	Name     string    `json:"name"`
	Title    string    `json:"title"`
	Kind     string    `json:"kind"`
	Location string    `json:"location,omitempty"`
	Created  time.Time `json:"created"`

	// Owner added the host, which is private to them unless Shared.
	Owner  PersonID `json:"owner,omitempty"`
	Shared bool     `json:"shared,omitempty"`
	// Trusted says that a server admin added it, so that it may reach the
	// server's own disk, programs and private addresses.
	Trusted bool `json:"trusted,omitempty"`

	Writable      bool              `json:"writable,omitempty"`
	KeepOriginals bool              `json:"keepOriginals,omitempty"`
	OCR           bool              `json:"ocr,omitempty"`
	ShowSecrets   bool              `json:"showSecrets,omitempty"`
	Include       []string          `json:"include,omitempty"`
	Exclude       []string          `json:"exclude,omitempty"`
	Options       map[string]string `json:"options,omitempty"`
	// Secrets are the credentials, as Store.Seal gives them.
	Secrets []byte `json:"secrets,omitempty"`
	// WritableByFlag says that Writable came from `serve --writable`, and ends
	// when the folder is served without it.
	WritableByFlag bool `json:"writableByFlag,omitempty"`
}

// Masks reports whether secrets are masked in the document at path. What an agent
// keeps in its own pad folder never is.
func (h *Host) Masks(path string) bool { return !h.ShowSecrets && h.Space(path).Folder == "" }

// Space returns the space that path lies in. What lies directly in the pad's
// agents/, or has its name, is in a space that nobody reaches.
func (h *Host) Space(path string) Space {
	rest, private := strings.CutPrefix(path+"/", AgentsFolder)
	if h.Kind != Pad || !private {
		return Space{Host: h.ID}
	}
	folder, below, _ := strings.Cut(rest, "/")
	if below == "" {
		folder = "/"
	}
	return Space{Host: h.ID, Folder: folder}
}

// Place is a digest of where the host's files are. The same location may name other
// files at another endpoint, or for another user.
func (h *Host) Place() string {
	sum := sha256.Sum256([]byte(h.Location + "\x00" + h.Options["endpoint"] + "\x00" + h.Options["user"]))
	return hex.EncodeToString(sum[:6])
}
