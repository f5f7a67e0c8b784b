package extract

import (
	"archive/zip"
	"bytes"
	"cmp"
	"path"
	"strings"
)

// The signatures of the two envelopes that office formats share.
const (
	zipMagic = "PK\x03\x04"
	oleMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// zipParts gives the part that marks a zip archive as each format.
var zipParts = []struct{ prefix, mime string }{
	{"word/document", mimeDocx},
	{"xl/workbook.xml", mimeXlsx},
	{"ppt/presentation.xml", mimePptx},
	{"META-INF/container.xml", mimeEPUB},
}

// zipType tells which format a zip archive holds, given what its first bytes
// and its name suggest.
func zipType(data []byte, sniffed, named string) string {
	if strings.HasPrefix(sniffed, "application/vnd.oasis.") || sniffed == mimeEPUB {
		return sniffed
	}
	if readers[named].traits&container == 0 || named == mimeOutlook {
		named = ""
	}
	archive, _ := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if archive == nil {
		// The directory is at the end, which is broken or was not fetched.
		if sniffed == mimeZip || sniffed == mimeBinary {
			return cmp.Or(named, officeStart(data), mimeZip)
		}
		return sniffed
	}
	manifest, apple := false, ""
	for _, file := range archive.File {
		for _, part := range zipParts {
			if strings.HasPrefix(file.Name, part.prefix) {
				return part.mime
			}
		}
		manifest = manifest || file.Name == "META-INF/manifest.xml"
		if file.Name == "Index/Document.iwa" {
			apple = cmp.Or(apple, mimePages) // or Numbers, which has the same reader
		} else if strings.HasPrefix(file.Name, "Index/Slide") && strings.HasSuffix(file.Name, ".iwa") {
			apple = mimeKeynote
		}
	}
	switch {
	case apple != "" && readers[named].extractor != readers[apple].extractor:
		return apple
	case named != "":
		return named
	case manifest:
		return mimeOdt
	case readers[sniffed].read != nil:
		return mimeZip
	}
	return sniffed
}

// officeStart tells an Office file by the names of its first parts.
func officeStart(data []byte) string {
	const nameOffset = 30
	first := data[min(len(data), nameOffset):]
	starts := func(name string) bool { return bytes.HasPrefix(first, []byte(name)) }
	if !starts("[Content_Types].xml") && !starts("_rels/") && !starts("docProps/") {
		return ""
	}
	for _, part := range zipParts {
		if folder, _ := path.Split(part.prefix); bytes.Contains(data, []byte("\x00"+folder)) {
			return part.mime
		}
	}
	return ""
}

// oleStreams gives the stream that marks a compound file as each format.
var oleStreams = []struct{ name, mime string }{
	{"__properties_version1.0", mimeOutlook},
	{"PowerPoint Document", mimePpt},
	{"WordDocument", mimeDoc},
	{"Workbook", mimeXls},
}

// oleType tells which format a compound file holds. It only looks for names,
// and leaves parsing to a worker, which reads whatever the file proves to be.
func oleType(data []byte, sniffed, named string) string {
	has := func(stream string) bool {
		return bytes.Contains(data, []byte(strings.Join(strings.Split(stream, ""), "\x00")+"\x00\x00\x00"))
	}
	if sniffed != mimeOLE {
		return sniffed
	}
	if readers[named].traits&container == 0 {
		named = ""
	}
	found := ""
	for _, stream := range oleStreams {
		if (found == "" || stream.mime == named) && has(stream.name) {
			found = stream.mime
		}
	}
	return cmp.Or(found, named, mimeOLE)
}
