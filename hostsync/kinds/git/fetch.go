package git

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// maxPack bounds what one fetch may download.
const maxPack = 4 << 30

var errNotGit = model.Unavailable.Errorf("the server does not answer as a git repository does")

// fetch speaks version 0 of git's pack protocol, which every server has.
func (h *host) fetch(ctx context.Context, c *cache) error {
	s, err := h.server.start(ctx)
	if err != nil {
		return err
	}
	return s.finish(h.converse(ctx, s, c))
}

func (h *host) converse(ctx context.Context, s *session, c *cache) error {
	ad := &advertisement{lines: pktline.NewScanner(bufio.NewReader(s.advertised))}
	want, commit, err := h.choose(ad)
	if err != nil || commit == c.head {
		return err
	}
	for range ad.refs { // the server listens only after its last reference
	}
	if ad.err != nil {
		return ad.err
	}
	if !slices.Contains(ad.capabilities, "shallow") || !slices.Contains(ad.capabilities, "side-band-64k") {
		return model.Unavailable.Errorf("the server cannot send a commit without its history")
	}
	answer, err := s.ask(request(want, c.head, ad.capabilities))
	if err != nil {
		return err
	}
	answer = bufio.NewReaderSize(answer, 64<<10)
	// The pack follows the list of shallow commits and the last acknowledgement.
	for lines := pktline.NewScanner(answer); !endsNegotiation(string(lines.Bytes())); {
		if !lines.Scan() {
			return scanError(lines)
		}
	}
	pack := &packReader{r: sideband.NewDemuxer(sideband.Sideband64k, answer)}
	err = c.receive(ctx, pack, commit)
	if pack.err != nil {
		return pack.err
	}
	return err
}

// endsNegotiation is true of NAK, and of an ACK that has no word after its id.
func endsNegotiation(line string) bool {
	words := strings.Fields(line)
	return len(words) == 1 && words[0] == "NAK" || len(words) == 2 && words[0] == "ACK"
}

// request asks for one commit. Only for a thin pack does git leave out the
// files of a commit that we have and that it does not send as a parent. Azure
// DevOps serves no client without multi_ack.
func request(want, have plumbing.Hash, offered []string) []byte {
	capabilities := slices.DeleteFunc([]string{"side-band-64k", "shallow", "ofs-delta", "no-progress", "thin-pack", "multi_ack", "multi_ack_detailed"}, func(name string) bool {
		return !slices.Contains(offered, name)
	})
	var out bytes.Buffer
	line := func(text string) { fmt.Fprintf(&out, "%04x%s\n", len(text)+5, text) }
	line("want " + want.String() + " " + strings.Join(capabilities, " "))
	if !have.IsZero() {
		line("shallow " + have.String())
	}
	line("deepen 1")
	out.Write(pktline.FlushPkt)
	if !have.IsZero() {
		line("have " + have.String())
	}
	line("done")
	return out.Bytes()
}

// advertisement is the server's list of references. It is read only as far as
// needed, since a forge's may go on for megabytes after the branches.
type advertisement struct {
	lines        *pktline.Scanner
	capabilities []string
	started      bool
	ended        bool
	err          error
}

// refs goes on from where the last call stopped.
func (a *advertisement) refs(yield func(name string, id plumbing.Hash) bool) {
	for preamble := false; !a.ended; {
		if !a.lines.Scan() {
			a.ended, a.err = true, scanError(a.lines)
			return
		}
		line := strings.TrimSuffix(string(a.lines.Bytes()), "\n")
		if preamble || (!a.started && strings.HasPrefix(line, "# service=")) {
			preamble = line != "" // over HTTP, up to a flush
			continue
		}
		a.started, a.ended = true, line == ""
		ref, capabilities, first := strings.Cut(line, "\x00")
		if first {
			a.capabilities = strings.Fields(capabilities)
		}
		if slices.Contains(a.capabilities, "object-format=sha256") {
			a.ended, a.err = true, model.Unavailable.Errorf("repositories with SHA-256 ids are not supported")
			return
		}
		if id, name, _ := strings.Cut(ref, " "); plumbing.IsHash(id) && !yield(name, plumbing.NewHash(id)) {
			return
		}
	}
}

func scanError(lines *pktline.Scanner) error {
	err := lines.Err()
	if refusal, ok := errors.AsType[*pktline.ErrorLine](err); ok {
		return model.Unavailable.Errorf("the server says: %.300s", source.Escape(refusal.Text))
	}
	if errors.Is(err, pktline.ErrInvalidPktLen) {
		return errNotGit
	}
	if err == nil {
		return io.ErrUnexpectedEOF
	}
	return err
}

// packReader keeps the download's own failure apart from the parser's.
type packReader struct {
	r    io.Reader
	size int64
	err  error
}

func (p *packReader) Read(b []byte) (int, error) {
	n, err := p.r.Read(b)
	if p.size += int64(n); p.size > maxPack {
		err = model.TooLarge.Errorf("the branch is over %d GiB, packed", maxPack>>30)
	}
	if err != io.EOF { //nolint:errorlint // a wrapped EOF is a cut
		p.err = err
	}
	return n, err
}
