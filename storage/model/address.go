package model

import (
	"strings"
	"unicode/utf8"
)

const (
	// Scheme starts every full address.
	Scheme = "inseam://"
	// MaxPath is the longest path, in bytes.
	MaxPath = 4096
	// MaxName is the longest name of a network or host.
	MaxName = 63
)

// Address names a document, or as a prefix many.
type Address struct {
	Network, Host, Path string
}

func (a Address) String() string { return Scheme + a.Network + "/" + a.Host + "/" + a.Path }

// ParseAddress reads a document's address in its full form, or in its short
// form within network.
func ParseAddress(s, network string) (Address, error) {
	a, _ := split(s, network)
	if !ValidName(a.Network) || !ValidName(a.Host) || a.Path == "" {
		return a, Invalid.Errorf("%.200q is no address; use inseam://NETWORK/HOST/PATH or HOST/PATH, as search and list give them", s)
	}
	return a, CheckPath(a.Path)
}

// ParsePrefix reads the start of an address. Where it ends before the slash
// after the host, wholeHost is false and Host is only the start of a name.
func ParsePrefix(s, network string) (a Address, wholeHost bool, err error) {
	a, wholeHost = split(s, network)
	if !ValidName(a.Network) || (!ValidName(a.Host) && (wholeHost || a.Host != "")) {
		return a, false, Invalid.Errorf("%.200q is no prefix; use HOST/ or HOST/FOLDER/, or an empty one for everything", s)
	}
	if a.Path == "" {
		return a, wholeHost, nil
	}
	return a, true, CheckPath(strings.TrimSuffix(a.Path, "/"))
}

func split(s, network string) (a Address, wholeHost bool) {
	a.Network = network
	if rest, full := strings.CutPrefix(s, Scheme); full {
		a.Network, s, _ = strings.Cut(rest, "/")
	}
	a.Host, a.Path, wholeHost = strings.Cut(s, "/")
	return a, wholeHost
}

// CheckPath says why path cannot be a document's path.
func CheckPath(path string) error {
	if len(path) > MaxPath {
		return TooLarge.Errorf("the path has %d bytes, and the limit is %d; use a shorter one", len(path), MaxPath)
	}
	if !utf8.ValidString(path) || strings.IndexByte(path, 0) >= 0 {
		return Invalid.Errorf("the path %.200q must be UTF-8 without NUL characters", path)
	}
	for segment := range strings.SplitSeq(path, "/") {
		if segment == "" || segment == "." || segment == ".." {
			return Invalid.Errorf(`the path %.200q has an empty, "." or ".." segment; give it from the host's root`, path)
		}
	}
	return nil
}

// ValidName reports whether name may name a network or a host.
func ValidName(name string) bool {
	return name != "" && len(name) <= MaxName && !strings.ContainsFunc(name, func(r rune) bool { return !nameRune(r) })
}

func nameRune(r rune) bool { return r == '-' || 'a' <= r && r <= 'z' || '0' <= r && r <= '9' }

// CheckName says why name cannot name what: a network or a host.
func CheckName(what, name string) error {
	if !ValidName(name) {
		return Invalid.Errorf("the %s id %.80q must be 1 to %d lower-case letters, digits and hyphens", what, name, MaxName)
	}
	return nil
}

// ShortAddress returns a full address without its network.
func ShortAddress(address string) string {
	_, short, _ := strings.Cut(strings.TrimPrefix(address, Scheme), "/")
	return short
}
