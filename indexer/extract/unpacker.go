package extract

import (
	"bufio"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"inseam/indexer/extract/archive"
	"inseam/indexer/extract/markdown"
)

// unpackVariable makes a worker unpack its standard input. It has the type and the allowance.
const unpackVariable = "INSEAM_EXTRACT_UNPACK"

// ErrWorker marks a failure of this machine's, for which no file is to blame.
var ErrWorker = errors.New("an extraction worker could not run")

// frame is one message from an unpacking worker. A member is a frame with its
// description, frames with its bytes, and one with End. A last End closes the walk.
type frame struct {
	Member *archive.Member
	Data   []byte
	End    bool
	// Reason is the fault of what ends, and Left the allowance then.
	Reason string
	Left   archive.Allowance
}

// workerError is a fault that a worker has put in words.
type workerError string

func (w workerError) Error() string { return strings.TrimPrefix(string(w), "failed: ") }

func (w workerError) Is(kind error) bool {
	return (kind == markdown.ErrEncrypted || kind == markdown.ErrTooLarge) && strings.HasPrefix(string(w), kind.Error())
}

func (f frame) fault(otherwise error) error {
	if f.Reason == "" {
		return otherwise
	}
	return workerError(f.Reason)
}

// walkInWorker walks a 7z archive, or an xz file as one member, in a process of its own.
// Their decoders take as much memory as a file asks for.
func (u Unpacker) walkInWorker(ctx context.Context, mime string, file *os.File, visit archive.Visit) error {
	self, err := os.Executable()
	if err != nil || os.Getenv(workerVariable) != "" {
		return errors.Join(ErrWorker, err)
	}
	p := &process{cmd: exec.Command(self, "extract-worker")}
	p.cmd.Env = append(os.Environ(), workerVariable+"=1", fmt.Sprintf("%s=%s %d", unpackVariable, mime, *u.Allowance))
	p.cmd.Stdin = file
	ownGroup(p.cmd)
	out, err := p.cmd.StdoutPipe()
	if err == nil {
		err = p.cmd.Start()
	}
	if err != nil {
		return errors.Join(ErrWorker, err)
	}
	stop := context.AfterFunc(ctx, p.kill)
	frames := &frameReader{decoder: gob.NewDecoder(bufio.NewReader(out))}
	err = frames.walk(u.Allowance, visit)
	stop()
	cause := p.end()
	switch {
	case frames.broken == nil:
		return err
	case cause != nil:
		return cause
	}
	return errors.Join(ErrWorker, ctx.Err(), frames.broken)
}

// frameReader reads a worker's members. As a Reader, it gives the bytes of the current one.
type frameReader struct {
	decoder *gob.Decoder
	frame   frame
	broken  error
}

func (r *frameReader) next() error {
	r.frame = frame{}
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

// serveMembers is the worker's side of walkInWorker.
func serveMembers(order string, in *os.File, out io.Writer) {
	mime, number, _ := strings.Cut(order, " ")
	bytes, _ := strconv.ParseInt(number, 10, 64)
	left, encoder, chunk := archive.Allowance(bytes), gob.NewEncoder(out), make([]byte, 64<<10)
	end := func(fault error) error {
		f := frame{End: true, Left: left}
		if fault != nil && fault != io.EOF { //nolint:errorlint // A wrapped one is a fault.
			f.Reason = Reason(fault)
		}
		return encoder.Encode(f)
	}
	visit := func(m archive.Member) error {
		content := m.Content
		m.Content = nil
		err := encoder.Encode(frame{Member: &m, Left: left})
		for err == nil {
			n, fault := content.Read(chunk)
			if err = encoder.Encode(frame{Data: chunk[:n]}); err == nil && fault != nil {
				return end(fault)
			}
		}
		return err
	}
	_ = end(unpackFile(mime, in, &left, visit)) // The parent is gone.
}

func unpackFile(mime string, in *os.File, left *archive.Allowance, visit archive.Visit) error {
	info, err := in.Stat()
	if err != nil {
		return err
	}
	if mime == mimeXz {
		content, err := unxz(bufio.NewReader(io.NewSectionReader(in, 0, info.Size())))
		if err != nil {
			return fmt.Errorf("the compressed file is damaged (%w)", err)
		}
		return visit(archive.Member{Size: -1, Content: content})
	}
	return archive.SevenZip(in, info.Size(), left, visit)
}
