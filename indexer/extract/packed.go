package extract

import (
	"slices"

	"github.com/gabriel-vasile/mimetype"
)

var packedTypes = []string{
	mimeZip, mimeGzip, mimeBzip2, mimeXz, mimeZstd, mimeTar, mimeSevenZip, "application/x-rar-compressed",
	"application/vnd.rar", "application/lzip", "application/x-cpio", "application/x-xar", "application/vnd.ms-cab-compressed",
}

// IsPacked reports whether a type is an archive, an mbox or a compressed file, or is built on one.
func IsPacked(mime string) bool {
	for known := mimetype.Lookup(mime); known != nil; known = known.Parent() {
		if slices.ContainsFunc(packedTypes, known.Is) {
			return true
		}
	}
	return holders[mime]
}

// MayBePacked is IsPacked for the type of a document that gave no text. A zip archive
// takes the type of any container format whose name it has.
func MayBePacked(mime string) bool { return IsPacked(mime) || readers[mime].traits&container != 0 }
