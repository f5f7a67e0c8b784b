package iwork

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// message is a protocol buffer that is read without its schema. A field that is
// missing or damaged reads as zero or empty.
type message []byte

// values yields each value of a field: a number, or else bytes.
func (m message) values(field protowire.Number) iter.Seq2[uint64, message] {
	return func(yield func(uint64, message) bool) {
		for rest := m; len(rest) > 0; {
			number, kind, tagSize := protowire.ConsumeTag(rest)
			if tagSize < 0 {
				return
			}
			rest = rest[tagSize:]
			size := protowire.ConsumeFieldValue(number, kind, rest)
			if size < 0 {
				return
			}
			if number == field && !yield(decodeValue(kind, rest)) {
				return
			}
			rest = rest[size:]
		}
	}
}

func decodeValue(kind protowire.Type, data []byte) (number uint64, content message) {
	switch kind {
	case protowire.VarintType:
		number, _ = protowire.ConsumeVarint(data)
	case protowire.BytesType:
		content, _ = protowire.ConsumeBytes(data)
	}
	return number, content
}

// all yields the messages or strings of a repeated field.
func (m message) all(field protowire.Number) iter.Seq[message] {
	return func(yield func(message) bool) {
		for _, content := range m.values(field) {
			if !yield(content) {
				return
			}
		}
	}
}

// get returns the message or string of a field.
func (m message) get(field protowire.Number) message {
	for _, content := range m.values(field) {
		return content
	}
	return nil
}

func (m message) number(field protowire.Number) uint64 {
	for number := range m.values(field) {
		return number
	}
	return 0
}
