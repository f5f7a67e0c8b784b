package mail

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/richardlehane/mscfb"

	"inseam/indexer/extract/charset"
)

// The types of the properties that have a stream of their own.
const (
	typeNarrow = 0x001e
	typeWide   = 0x001f
	typeBinary = 0x0102
)

// item is a folder of an .msg file, as [MS-OXMSG] describes it: a message, a
// recipient or an attachment.
type item struct {
	parent                  *item
	streams                 map[uint32][]byte // by property id and type
	numbers                 map[uint16]uint64
	recipients, attachments []*item
	message                 *item // what an attachment holds, if not a file
}

func newItem(parent *item) *item {
	return &item{parent: parent, streams: map[uint32][]byte{}, numbers: map[uint16]uint64{}}
}

func openOutlook(data []byte) (*item, error) {
	file, err := mscfb.New(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	// Each entry comes after its folder, so the open folders are a stack.
	folders, room := []*item{newItem(nil)}, int64(len(data))
	for _, entry := range file.File[min(1, len(file.File)):] {
		if len(entry.Path) >= min(len(folders), maxNesting) {
			continue
		}
		folders = folders[:len(entry.Path)+1]
		in := folders[len(entry.Path)]
		if entry.FileInfo().IsDir() {
			folders = append(folders, in.addFolder(entry.Name))
			continue
		}
		if room -= entry.Size; entry.Size < 0 || room < 0 {
			return nil, errors.New("its parts are larger than the file")
		}
		content := make([]byte, entry.Size)
		if _, err := io.ReadFull(entry, content); err != nil {
			return nil, err
		}
		in.addStream(entry.Name, content)
	}
	return folders[0], nil
}

func (m *item) addFolder(name string) *item {
	folder := newItem(m)
	switch {
	case strings.HasPrefix(name, "__recip_"):
		m.recipients = append(m.recipients, folder)
	case strings.HasPrefix(name, "__attach_"):
		m.attachments = append(m.attachments, folder)
	case name == "__substg1.0_3701000D":
		m.message = folder
	}
	return folder
}

func (m *item) addStream(name string, content []byte) {
	if tag, err := strconv.ParseUint(strings.TrimPrefix(name, "__substg1.0_"), 16, 32); err == nil {
		m.streams[uint32(tag)] = content
	}
	if name != "__properties_version1.0" {
		return
	}
	// Entries of 16 bytes follow a header of 32 in the file's message, 24 in an
	// attached one, and 8 elsewhere.
	header := 8
	if m.parent == nil {
		header = 32
	} else if m.parent.message == m {
		header = 24
	}
	for entry := range slices.Chunk(content[min(header, len(content)):], 16) {
		if len(entry) < 16 {
			break
		}
		const typeInt32 = 3
		value := binary.LittleEndian.Uint64(entry[8:])
		if binary.LittleEndian.Uint16(entry) == typeInt32 {
			value = uint64(uint32(value))
		}
		m.numbers[binary.LittleEndian.Uint16(entry[2:])] = value
	}
}

func (m *item) number(id uint16) uint64 { return m.numbers[id] }
func (m *item) binary(id uint16) []byte { return m.streams[uint32(id)<<16|typeBinary] }

func (m *item) text(id uint16) string {
	if wide, ok := m.streams[uint32(id)<<16|typeWide]; ok {
		return strings.TrimRight(charset.FromUTF16(wide), "\x00")
	}
	page := uint64(0)
	for in := m; in != nil && page == 0; in = in.parent {
		page = cmp.Or(in.number(propCodePage), in.number(propInternetPage))
	}
	text, _ := charset.Decode(bytes.TrimRight(m.streams[uint32(id)<<16|typeNarrow], "\x00"), charset.OfCodePage(int(page)))
	return string(text)
}
