package extract

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"inseam/indexer/extract/archive"
)

// unpackVariable makes a worker unpack its standard input. It has the type and the allowance.
const unpackVariable = "INSEAM_EXTRACT_UNPACK"

// ErrWorker marks a failure of this machine's, for which no file is to blame.
var ErrWorker = errors.New("an extraction worker could not run")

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
	frames := newFrameReader(out)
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

// serveMembers is the worker's side of walkInWorker.
func serveMembers(order string, in *os.File, out io.Writer) {
	mime, number, _ := strings.Cut(order, " ")
	bytes, _ := strconv.ParseInt(number, 10, 64)
	left := archive.Allowance(bytes)
	members := NewMemberWriter(out, &left)
	_ = members.End(unpackFile(mime, in, &left, func(m archive.Member) error { // The parent is gone.
		return members.Add(m, func(to io.Writer) error {
			_, err := io.Copy(to, m.Content)
			return err
		})
	}))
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
