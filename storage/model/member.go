package model

// MemberMark stands between the path of a file and that of a document within it.
const MemberMark = "!/"

// Membership ties documents to the file that holds them. A folder's name may end like
// a MemberMark, so a path alone does not tell.
type Membership struct {
	// Within is how many bytes of a member's path come after its file's. It is 0 for a file.
	Within int64
	// HasMembers says that the document has no text, and that those at its path and a
	// MemberMark are its members.
	HasMembers bool
	// Hidden is 0 unless a host's rules hide some members. It is then a digest of those
	// rules, or UnknownRules.
	Hidden uint64
}

// UnknownRules is the digest of no rules.
const UnknownRules = 2

// IsMember reports whether the document lies within a file.
func (m Membership) IsMember() bool { return m.Within > 0 }

// File is the path of the host's file that is or holds the document.
func (r *Record) File() string { return r.Path[:len(r.Path)-int(r.Within)] }

// File is as for the record.
func (s Stamp) File() string { return s.Path[:len(s.Path)-int(s.Within)] }
