package folder

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"testing"
	"testing/fstest"

	"golang.org/x/sys/windows"

	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

func TestNamesThatWindowsWouldChangeAreRefused(t *testing.T) {
	root := t.TempDir()
	f, err := New(root, "")
	sourcetest.Must(t, err)
	for _, name := range []string{".env.", "key.pem ", "what?.md", "a.md:stream", "NUL", ".git./config", `a\b.md`} {
		if _, err := f.Write(t.Context(), name, []byte("x"), ""); !errors.Is(err, model.Invalid) {
			t.Errorf("writing %q gives %v", name, err)
		}
	}
	if left, _ := os.ReadDir(root); len(left) > 0 {
		t.Errorf("the folder has %v", left)
	}
}

// The attributes are those that OneDrive gives its files, and the modes those that Go
// makes of their reparse points.
func TestCloudFilesAreReadOnlyWhereTheirBytesAreLocal(t *testing.T) {
	const reparse = windows.FILE_ATTRIBUTE_ARCHIVE | windows.FILE_ATTRIBUTE_REPARSE_POINT
	for name, c := range map[string]struct {
		mode       fs.FileMode
		attributes uint32
		skip       string
	}{
		"local":       {fs.ModeIrregular, reparse, ""},
		"online only": {fs.ModeIrregular, reparse | windows.FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS, "its bytes are only in the cloud"},
		"disguised":   {0, windows.FILE_ATTRIBUTE_RECALL_ON_DATA_ACCESS, "its bytes are only in the cloud"},
		"link":        {fs.ModeSymlink, reparse, "symbolic link"},
		"junction":    {fs.ModeIrregular, reparse | windows.FILE_ATTRIBUTE_DIRECTORY, "not a regular file"},
	} {
		info, err := fstest.MapFS{"a": {Mode: c.mode, Sys: &syscall.Win32FileAttributeData{FileAttributes: c.attributes}}}.Lstat("a")
		if err != nil {
			t.Fatal(err)
		}
		if got := new(Folder).entry("a", info).Skip; got != c.skip {
			t.Errorf("%s: skipped as %q, want %q", name, got, c.skip)
		}
	}
}
