package iwork

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/klauspost/compress/s2"

	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/zipxml"
)

// maxUnpacked bounds all of a document's objects, which are held at once.
const maxUnpacked = 256 << 20

var errDamaged = errors.New("the document is damaged")

// The types of object that matter for text.
const (
	typePlaceholder = 7
	typeStorage     = 2001
	typeShape       = 2011
	typeGroup       = 3008
	typeComment     = 3056
	typeTable       = 6000
	typeInlineTable = 6007
	typePages       = 10000
)

type object struct {
	kind uint64
	message
}

// objects holds a document's objects by their ids.
type objects map[uint64]object

// at returns the object that a reference names.
func (o objects) at(reference message) object { return o[reference.number(1)] }

// readObjects unpacks the .iwa files of an archive. In a document that was
// saved as a folder, they are in a further archive.
func readObjects(data []byte, nested bool) (objects, error) {
	archive, err := zipxml.Open(data)
	if err != nil {
		return nil, err
	}
	all, room := objects{}, maxUnpacked
	for _, name := range archive.Names() {
		switch base := path.Base(name); {
		case base == ".iwph":
			return nil, fmt.Errorf("%w: the document needs a password", markdown.ErrEncrypted)
		case base == "index.xml", base == "index.apxl":
			return nil, fmt.Errorf("%w: the iWork formats from before 2013 are not read", markdown.ErrNoText)
		case base == "index.zip" && !nested:
			return readObjects(archive.Bytes(name), true)
		}
	}
	for _, name := range archive.Names() {
		if !strings.HasSuffix(name, ".iwa") || strings.Contains(name, "operationstorage") { // a shared document's history, packed otherwise
			continue
		}
		stream, err := unpack(archive.Bytes(name), room)
		if err = cmp.Or(archive.Err(), err); err != nil {
			return nil, err
		}
		room -= len(stream)
		all.add(stream)
	}
	return all, nil
}

// unpack joins the blocks of an .iwa file: each is a zero, three bytes of length
// and that much of Snappy.
func unpack(data []byte, room int) (stream []byte, err error) {
	for len(data) > 0 {
		if len(data) < 4 || data[0] != 0 {
			return nil, errDamaged
		}
		end := 4 + int(binary.LittleEndian.Uint32(data)>>8)
		if end > len(data) {
			return nil, errDamaged
		}
		if size, _ := s2.DecodedLen(data[4:end]); size > room-len(stream) {
			return nil, fmt.Errorf("%w: it unpacks to more than %d MiB", markdown.ErrTooLarge, maxUnpacked>>20)
		}
		block, err := s2.Decode(nil, data[4:end])
		if err != nil {
			return nil, errDamaged
		}
		stream, data = append(stream, block...), data[end:]
	}
	return stream, nil
}

// add reads a stream in which each header gives an id, and the types and sizes
// of the messages that follow it. The first of those is the object.
func (o objects) add(stream []byte) {
	take := func(size uint64) message {
		taken := stream[:min(size, uint64(len(stream)))]
		stream = stream[len(taken):]
		return taken
	}
	for len(stream) > 0 {
		size, n := binary.Uvarint(stream)
		if n <= 0 {
			return
		}
		stream = stream[n:]
		header := take(size)
		id := header.number(1)
		for info := range header.all(2) {
			content := take(info.number(3))
			if _, ok := o[id]; !ok {
				o[id] = object{info.number(1), content}
			}
		}
	}
}
