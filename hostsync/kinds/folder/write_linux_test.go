package folder

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"golang.org/x/sys/unix"

	"inseam/storage/model"
)

func TestAFileThatOnlyOthersMayWriteIsNotReplaced(t *testing.T) {
	// This thread gives up root's leave to ignore permissions, and ends with the test.
	runtime.LockOSThread()
	if err := unix.Capset(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &new([2]unix.CapUserData)[0]); err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	name := filepath.Join(root, "a.md")
	f, err := New(root, t.TempDir())
	if err := errors.Join(err, os.WriteFile(name, []byte("theirs"), 0o600), os.Chmod(name, 0o464)); err != nil {
		t.Fatal(err)
	}
	e, err := f.Stat(t.Context(), "a.md")
	if err != nil {
		t.Fatal(err)
	}
	_, err = f.Write(t.Context(), "a.md", []byte("mine"), e.Version)
	if text, _ := os.ReadFile(name); !errors.Is(err, model.Forbidden) || string(text) != "theirs" {
		t.Errorf("the file has %q, and the error is %v", text, err)
	}
}
