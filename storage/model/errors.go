// Package model is the vocabulary that all packages share: ids, addresses, kinds
// of error, records and what a caller may reach. It stores nothing.
package model

import (
	"errors"
	"fmt"
)

// ErrorKind says why something could not be done. Each kind is also an error,
// so callers test for one with errors.Is.
type ErrorKind string

// The kinds that clients see at the start of an error's text.
const (
	Forbidden   ErrorKind = "forbidden"
	NotFound    ErrorKind = "not_found"
	Conflict    ErrorKind = "conflict"
	Invalid     ErrorKind = "invalid"
	TooLarge    ErrorKind = "too_large"
	Unavailable ErrorKind = "unavailable"
)

func (k ErrorKind) Error() string { return string(k) }

// Errorf returns an error of this kind. Its text does not repeat the kind;
// Describe adds that where the error leaves the program.
func (k ErrorKind) Errorf(format string, args ...any) error {
	return &kindError{kind: k, cause: fmt.Errorf(format, args...)}
}

type kindError struct {
	kind  ErrorKind
	cause error
}

func (e *kindError) Error() string   { return e.cause.Error() }
func (e *kindError) Unwrap() []error { return []error{e.kind, e.cause} }

// KindOf returns the outermost kind in err's chain. An error without one is a
// fault of ours or of a host, and so Unavailable.
func KindOf(err error) ErrorKind {
	if kind, ok := errors.AsType[ErrorKind](err); ok {
		return kind
	}
	return Unavailable
}

// Describe returns err as clients see it: its kind, a colon and its text.
func Describe(err error) string {
	return string(KindOf(err)) + ": " + err.Error()
}

// ErrDamaged marks what cannot be read back as it was stored.
var ErrDamaged = errors.New("the store is damaged; `inseam verify` tells where, and `inseam repair DIR` saves the rest")

// ErrDiskFull is the cause of every refusal for lack of space.
var ErrDiskFull = Unavailable.Errorf("the server's disk is nearly full")
