package charset

import (
	"cmp"
	"encoding/binary"
	"strconv"
	"unicode/utf16"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
)

// codePages names the Windows code pages whose label is not "windows-N".
var codePages = map[int]string{
	866: "ibm866", 932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5",
	10000: "macintosh", 10001: "shift_jis", 10007: "x-mac-cyrillic", 65001: "utf-8",
	20866: "koi8-r", 21866: "koi8-u", 50220: "iso-2022-jp", 51932: "euc-jp", 51949: "euc-kr", 54936: "gb18030",
}

// FromCodePage decodes data from a numbered Windows code page, as Office's
// formats declare them. An unknown page reads as 1252.
func FromCodePage(data []byte, page int) string {
	text, _ := codePage(page).NewDecoder().Bytes(data)
	return string(text)
}

// OfCodePage returns the label of a numbered Windows code page.
func OfCodePage(page int) string {
	const iso8859 = 28590
	if page > iso8859 && page <= iso8859+16 {
		return "iso-8859-" + strconv.Itoa(page-iso8859)
	}
	return cmp.Or(codePages[page], "windows-"+strconv.Itoa(page))
}

func codePage(page int) encoding.Encoding {
	switch page {
	case 437:
		return charmap.CodePage437
	case 850:
		return charmap.CodePage850
	case 1252:
		return charmap.Windows1252
	}
	if codec, err := htmlindex.Get(OfCodePage(page)); err == nil {
		return codec
	}
	return charmap.Windows1252
}

// FromUTF16 decodes little-endian UTF-16.
func FromUTF16(data []byte) string {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = binary.LittleEndian.Uint16(data[2*i:])
	}
	return string(utf16.Decode(units))
}
