package extract

import (
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"inseam/indexer/extract/archive"
	"inseam/indexer/extract/markdown"
	"inseam/storage/model"
)

// MimeSifted is the type, for Walk alone, of what a MemberWriter wrote.
const MimeSifted = "application/x-inseam-members"

const (
	// frameData is the most bytes of a member in one frame, and maxFrame the most of a frame.
	frameData, maxFrame = 64 << 10, 128 << 10
	// maxWords bounds a reason or a type.
	maxWords = 1 << 10
)

// frame is one message from an unpacking worker, or of a sifted archive. A member is a
// frame with its description, frames with its bytes, and one with End. A last End closes
// the walk.
type frame struct {
	Member *archive.Member
	Data   []byte
	End    bool
	// Reason is the fault of what ends, and Left the allowance then.
	Reason string
	Left   archive.Allowance
}

// workerError is a fault that another process has put in words.
type workerError string

func (w workerError) Error() string { return strings.TrimPrefix(string(w), "failed: ") }

func (w workerError) Is(kind error) bool {
	return (kind == markdown.ErrEncrypted || kind == markdown.ErrTooLarge) && strings.HasPrefix(string(w), kind.Error())
}

func (f frame) fault(otherwise error) error {
	if f.Reason == "" {
		return otherwise
	}
	return workerError(strings.ToValidUTF8(f.Reason[:min(len(f.Reason), maxWords)], ""))
}

// frameReader reads what a MemberWriter wrote. As a Reader, it gives the bytes of the current one.
type frameReader struct {
	in      *io.LimitedReader
	decoder *gob.Decoder
	frame   frame
	broken  error
}

func newFrameReader(r io.Reader) *frameReader {
	in := &io.LimitedReader{R: r}
	return &frameReader{in: in, decoder: gob.NewDecoder(in)}
}

func (r *frameReader) next() error {
	r.frame, r.in.N = frame{}, maxFrame
	if err := r.decoder.Decode(&r.frame); err != nil && r.broken == nil {
		r.broken = fmt.Errorf("its answer ended early (%s)", err.Error())
	}
	return r.broken
}

func (r *frameReader) Read(p []byte) (int, error) {
	for len(r.frame.Data) == 0 {
		if r.frame.End {
			return 0, r.frame.fault(io.EOF)
		}
		if err := r.next(); err != nil {
			return 0, err
		}
	}
	n := copy(p, r.frame.Data)
	r.frame.Data = r.frame.Data[n:]
	return n, nil
}

func (r *frameReader) walk(allowance *archive.Allowance, visit archive.Visit) error {
	for left := *allowance; r.next() == nil; {
		*allowance, left = max(*allowance-(left-r.frame.Left), 0), r.frame.Left
		if r.frame.Member == nil {
			return r.frame.fault(nil)
		}
		m := *r.frame.Member
		m.Content = r
		if err := visit(m); err != nil {
			return err
		}
		_, _ = io.Copy(io.Discard, r) // A fault is the member's own, or comes again.
	}
	return r.broken
}

// walkSifted walks members that a host sent, and so checks their descriptions.
func walkSifted(r io.Reader, visit archive.Visit) error {
	return newFrameReader(r).walk(new(archive.Allowance), func(m archive.Member) error {
		if len(m.Mime) > maxWords || m.Part != (model.Part{}) {
			return errors.New("its host sent a malformed member")
		}
		return visit(m)
	})
}

// MemberWriter sends the members of one walk to another process.
type MemberWriter struct {
	encoder *gob.Encoder
	left    *archive.Allowance
	err     error
}

// NewMemberWriter returns a writer for a walk with this allowance.
func NewMemberWriter(out io.Writer, left *archive.Allowance) *MemberWriter {
	return &MemberWriter{encoder: gob.NewEncoder(out), left: left}
}

// Add sends a member whose bytes fill writes. An error of fill's is sent as the member's fault.
func (w *MemberWriter) Add(m archive.Member, fill func(io.Writer) error) error {
	// Any longer name is refused all the same.
	m.Name, m.Content = m.Name[:min(len(m.Name), 2*model.MaxPath)], nil
	w.send(frame{Member: &m, Left: *w.left})
	return w.End(fill(memberBytes{w}))
}

// End closes the walk, with its fault if it had one.
func (w *MemberWriter) End(fault error) error {
	f := frame{End: true, Left: *w.left}
	if fault != nil {
		f.Reason = Reason(fault)
	}
	w.send(f)
	return w.err
}

func (w *MemberWriter) send(f frame) {
	if w.err == nil {
		w.err = w.encoder.Encode(f)
	}
}

type memberBytes struct{ *MemberWriter }

func (w memberBytes) Write(p []byte) (int, error) {
	for data := range slices.Chunk(p, frameData) {
		w.send(frame{Data: data})
	}
	return len(p), w.err
}
