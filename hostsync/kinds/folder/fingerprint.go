package folder

import (
	"encoding/binary"
	"hash/fnv"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// fingerprint is a file's version. The inode and the time of the last change of
// any kind give away a rewrite that kept the size and the modification time.
func fingerprint(info fs.FileInfo) string {
	inode, changed := changeMarks(info)
	var marks [32]byte
	for i, mark := range [...]int64{inode, changed, info.Size(), info.ModTime().UnixNano()} {
		binary.LittleEndian.PutUint64(marks[8*i:], uint64(mark))
	}
	hash := fnv.New64a()
	_, _ = hash.Write(marks[:])
	return strconv.FormatUint(hash.Sum64(), 32)
}

// Inode tells a file from one that has taken its place.
func Inode(info fs.FileInfo) int64 {
	inode, _ := changeMarks(info)
	return inode
}

// gitHead returns the commit that is checked out in root, or "".
func gitHead(root *os.Root) string {
	read := func(name string) string {
		if info, err := root.Lstat(".git/" + name); err != nil || !info.Mode().IsRegular() {
			return ""
		}
		text, _ := root.ReadFile(".git/" + name)
		return strings.TrimSpace(string(text))
	}
	ref, symbolic := strings.CutPrefix(read("HEAD"), "ref: ")
	if !symbolic {
		return ref
	}
	if commit := read(ref); commit != "" {
		return commit
	}
	for line := range strings.Lines(read("packed-refs")) {
		if commit, name, _ := strings.Cut(strings.TrimSpace(line), " "); name == ref {
			return commit
		}
	}
	return ""
}
