package rtf

import "encoding/binary"

// dictionary is what [MS-OXRTFCP] has a decompressor start with.
const dictionary = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript ` +
	`\fdecor MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` + "\r\n" +
	`\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// Decompress unpacks the body of an Outlook message, as far as it is sound.
// The result is at most nine times as long.
func Decompress(data []byte) []byte {
	const headerSize, windowSize = 16, 4096
	if len(data) < headerSize {
		return nil
	}
	if string(data[8:12]) != "LZFu" {
		return data[headerSize:]
	}
	var window [windowSize]byte
	var out []byte
	at := copy(window[:], dictionary)
	put := func(c byte) {
		out, window[at] = append(out, c), c
		at = (at + 1) % windowSize
	}
	// A control byte says of the next eight items which are references.
	for data = data[headerSize:]; len(data) > 0; {
		control := data[0]
		data = data[1:]
		for bit := 0; bit < 8 && len(data) > 0; bit++ {
			if control>>bit&1 == 0 {
				put(data[0])
				data = data[1:]
				continue
			}
			if len(data) < 2 {
				return out
			}
			reference := int(binary.BigEndian.Uint16(data))
			if reference>>4 == at {
				return out
			}
			for i := range reference&15 + 2 {
				put(window[(reference>>4+i)%windowSize])
			}
			data = data[2:]
		}
	}
	return out
}
