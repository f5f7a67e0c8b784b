package vectors

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"

	"inseam/storage/model"
)

// A file is a run of frames: a length, a CRC of the body, the body. The first body is
// the Model, and each other a document: its id, its stamp, how many passages lack a
// vector, and a row for each of the rest.
// A frame whose CRC is wrong is dead, and its body is zeros or about to be.
const (
	frameHeader    = 8
	documentHeader = 20
	// A row is a key, a span and a Vector.
	rowHeader = 16
	magic     = "inseam vectors 2\n"
	maxFrame  = 1 << 28
)

var order = binary.LittleEndian

func seal(frame []byte) []byte {
	order.PutUint32(frame, uint32(len(frame)-frameHeader))
	order.PutUint32(frame[4:], crc32.ChecksumIEEE(frame[frameHeader:]))
	return frame
}

// readFrame reads the next frame, of at most left bytes, into buffer. It returns io.EOF
// where there is none, or only a part of one.
func readFrame(from *bufio.Reader, left int64, buffer []byte) (body []byte, alive bool, err error) {
	var header [frameHeader]byte
	if left < frameHeader {
		return nil, false, io.EOF
	}
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return nil, false, err
	}
	length := int64(order.Uint32(header[:]))
	if length < documentHeader || length > min(left-frameHeader, maxFrame) {
		return nil, false, io.EOF
	}
	body = append(buffer[:0], make([]byte, length)...)
	_, err = io.ReadFull(from, body)
	return body, crc32.ChecksumIEEE(body) == order.Uint32(header[4:]), err
}

func (m Model) frame() []byte {
	frame := append(append(make([]byte, frameHeader), magic...), m.ID[:]...)
	for _, v := range m.Centre {
		frame = order.AppendUint32(frame, math.Float32bits(v))
	}
	return seal(frame)
}

func parseModel(body []byte) (m Model, err error) {
	if len(body) <= len(magic)+len(m.ID) || string(body[:len(magic)]) != magic {
		return m, errors.New("unknown format")
	}
	body = body[len(magic):]
	for body = body[copy(m.ID[:], body):]; len(body) >= 4; body = body[4:] {
		m.Centre = append(m.Centre, math.Float32frombits(order.Uint32(body)))
	}
	return m, nil
}

func (m Model) rowSize() int { return rowHeader + m.vectorSize() }

func parseRow(row []byte) Passage {
	return Passage{Key: order.Uint64(row), Start: int(order.Uint32(row[8:])), End: int(order.Uint32(row[12:])), Vector: row[rowHeader:]}
}

func parseDocument(body []byte) Document {
	return Document{ID: model.RecordID(order.Uint64(body)), Stamp: order.Uint64(body[8:]), Missing: int32(order.Uint32(body[16:]))}
}

func documentFrame(d Document, passages []Passage) []byte {
	frame := order.AppendUint64(order.AppendUint64(make([]byte, frameHeader), uint64(d.ID)), d.Stamp)
	frame = order.AppendUint32(frame, uint32(d.Missing))
	for _, p := range passages {
		frame = order.AppendUint32(order.AppendUint32(order.AppendUint64(frame, p.Key), uint32(p.Start)), uint32(p.End))
		frame = append(frame, p.Vector...)
	}
	return seal(frame)
}
