package model

import "time"

// AuditEvent is something that an agent or a person did. It holds no token and
// no text of a document.
type AuditEvent struct {
	At time.Time `json:"at"`
	// Person is whom it concerns, and the only one who sees it.
	Person  PersonID  `json:"person"`
	Network NetworkID `json:"network,omitempty"`
	Grant   GrantID   `json:"grant,omitempty"`
	Agent   string    `json:"agent,omitempty"`
	// Action is a tool's name, or a word such as "approve" or "revoke".
	Action string `json:"action"`
	// Lookup says that nothing changed.
	Lookup bool `json:"lookup,omitempty"`

	Host    HostID `json:"host,omitempty"`
	Path    string `json:"path,omitempty"`
	MovedTo string `json:"movedTo,omitempty"`
	// Before and After are the etags around a change, and "" for no document.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Documents counts those of a folder that was moved. Such a change has no etags.
	Documents int `json:"documents,omitempty"`
	// MadeFolder is the outermost folder that a change made.
	MadeFolder string `json:"madeFolder,omitempty"`
	// Location is a digest of where the host was at the time of a change.
	Location string `json:"location,omitempty"`
	// Undoes is the id of the change that this one reverses.
	Undoes string `json:"undoes,omitempty"`
	// Detail is a query, say, or what was approved. It is cut to 300 bytes.
	Detail string `json:"detail,omitempty"`
}

// AuditQuery selects from one person's events.
type AuditQuery struct {
	Person PersonID
	// Before, unless zero, leaves out events at that time and later.
	Before time.Time
	// Since leaves out events before that time.
	Since time.Time
	// Grant, unless 0, leaves out other agents.
	Grant       GrantID
	ChangesOnly bool
	Limit       int
}
