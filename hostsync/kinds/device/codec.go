package device

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"inseam/hostsync/exclude"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

const (
	// maxMark bounds what is opaque: a version, a root, a revision or a cursor.
	maxMark = 64
	// maxReason bounds what is shown to people.
	maxReason = 400
)

var errProtocol = errors.New("the other end broke the link's protocol")

func malformed(what string) error { return fmt.Errorf("%w: %s", errProtocol, what) }

// encoder builds a frame. Each of its methods has a counterpart in decoder.
type encoder []byte

func (e *encoder) number(n int64) { *e = binary.AppendVarint(*e, n) }

func (e *encoder) text(s string) {
	e.number(int64(len(s)))
	*e = append(*e, s...)
}

func (e *encoder) flag(set bool) {
	if set {
		e.number(1)
	} else {
		e.number(0)
	}
}

func (e *encoder) reason(s string) { e.text(s[:min(len(s), maxReason)]) }

// decoder reads a frame. After a fault it gives zero values, and err tells.
type decoder struct {
	rest []byte
	err  error
}

func (d *decoder) require(holds bool, otherwise string) {
	if !holds && d.err == nil {
		d.rest, d.err = nil, malformed(otherwise)
	}
}

func (d *decoder) more() bool { return len(d.rest) > 0 }

// end returns the first fault, and counts what is left over as one.
func (d *decoder) end() error {
	d.require(!d.more(), "a frame goes on past its end")
	return d.err
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.rest)
	d.require(size > 0, "a frame is cut short")
	if d.err != nil {
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

// count reads a number from 0 to limit.
func (d *decoder) count(limit int64) int64 {
	n := d.number()
	d.require(0 <= n && n <= limit, "a number is out of range")
	if d.err != nil {
		return 0
	}
	return n
}

func (d *decoder) flag() bool { return d.count(1) == 1 }

func (d *decoder) text(limit int64) string {
	n := d.count(limit)
	d.require(n <= int64(len(d.rest)) && utf8.Valid(d.rest[:n]), "a text is cut short, or is not UTF-8")
	return string(d.take(n))
}

func (d *decoder) take(n int64) []byte {
	d.require(n <= int64(len(d.rest)), "a frame is cut short")
	if d.err != nil {
		return nil
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) tail() []byte { return d.take(int64(len(d.rest))) }

func (d *decoder) reason() string { return printable(string(d.take(d.count(maxReason)))) }

// printable makes the other end's words safe for a log or a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// path reads a path within the root, or "" for the root itself.
func (d *decoder) path() string {
	p := d.text(model.MaxPath)
	d.require(p == "" || model.CheckPath(p) == nil, "a path is not valid")
	return p
}

// maxSize leaves room for sums of sizes.
const maxSize = math.MaxInt64 >> 16

// entry writes all but the path. Of what is skipped, it tells only why.
func (e *encoder) entry(entry source.Entry) {
	e.flag(entry.Dir)
	switch e.reason(entry.Skip); {
	case entry.Skip != "":
		e.flag(entry.Excluded)
	case entry.Dir:
		e.flag(entry.Mount)
	default:
		e.number(min(entry.Size, maxSize))
		e.number(entry.Modified.UnixNano())
		e.text(entry.Version)
	}
}

func (d *decoder) entry(path string) source.Entry {
	e := source.Entry{Path: path, Dir: d.flag(), Skip: d.reason()}
	switch {
	case e.Skip != "":
		e.Excluded = d.flag()
	case e.Dir:
		e.Mount = d.flag()
	default:
		e.Size, e.Modified, e.Version = d.count(maxSize), time.Unix(0, d.number()), d.text(maxMark)
		d.require(e.Version != "", "a file has no version")
	}
	return e
}

// An outcome is one of these, or firstKind plus an index into errorKinds.
const (
	succeeded = iota
	privateKey
	rewrite
	firstKind
)

var errorKinds = []model.ErrorKind{model.Unavailable, model.Forbidden, model.NotFound, model.Conflict, model.Invalid, model.TooLarge}

func (e *encoder) outcome(err error) {
	switch {
	case err == nil:
		e.number(succeeded)
	case errors.Is(err, exclude.ErrPrivateKey):
		e.number(privateKey)
	case errors.Is(err, source.ErrRewrite):
		e.number(rewrite)
	default:
		e.number(firstKind + int64(max(slices.Index(errorKinds, model.KindOf(err)), 0)))
		e.reason(err.Error())
	}
}

// outcome returns the error that the other end met, which is no fault of the frame.
func (d *decoder) outcome() error {
	switch code := d.count(firstKind + int64(len(errorKinds)) - 1); code {
	case succeeded:
		return nil
	case privateKey:
		return exclude.ErrPrivateKey
	case rewrite:
		return source.ErrRewrite
	default:
		return errorKinds[code-firstKind].Errorf("%s", d.reason())
	}
}
