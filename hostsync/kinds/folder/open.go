package folder

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"unicode"
	"unicode/utf8"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// maxOpens is how many times, at most, a name is opened while something keeps replacing it.
const maxOpens = 64

var errReplaced = model.Unavailable.Errorf("it is replaced faster than it can be opened")

// untilSteady opens a name again if it was replaced between its check and its
// opening, as when an editor saves it.
func untilSteady[T any](open func() (T, error)) (opened T, err error) {
	for range maxOpens {
		if opened, err = open(); !errors.Is(err, errReplaced) {
			break
		}
	}
	return opened, err
}

func closeRoot(root *os.Root) { _ = root.Close() }

// opening is what is known of a path, and wanted of it.
type opening int

const (
	// listed paths came from a listing or passed a Stat, so are spelled as the disk
	// spells them. To check that for each folder of a walk would be quadratic.
	listed opening = iota
	// named paths may be spelled in any way.
	named
	// making is named, and makes the folders that are missing, but never the root.
	making
)

// openFolder opens dir without passing through a link.
func (f *Folder) openFolder(dir string, how opening) (*os.Root, error) {
	folder, err := os.OpenRoot(f.root)
	if err != nil {
		return nil, f.rootError(err)
	}
	if dir == "" {
		return folder, nil
	}
	for name := range strings.SplitSeq(source.Unescape(dir), "/") {
		inner, err := f.descend(folder, name, how)
		closeRoot(folder)
		if err != nil {
			return nil, describe(dir, err)
		}
		folder = inner
	}
	return folder, nil
}

func (f *Folder) descend(folder *os.Root, name string, how opening) (*os.Root, error) {
	return untilSteady(func() (*os.Root, error) { return f.tryDescend(folder, name, how) })
}

func (f *Folder) tryDescend(folder *os.Root, name string, how opening) (*os.Root, error) {
	look, create := lstat, how == making
	if how == listed {
		look = (*os.Root).Lstat
	}
	info, err := look(folder, name)
	if create && errors.Is(err, fs.ErrNotExist) && allowedName(name) {
		if err = folder.Mkdir(name, 0o777); err == nil || errors.Is(err, fs.ErrExist) {
			if info, err = lstat(folder, name); err == nil {
				err = syncFolder(folder)
			} else if errors.Is(err, fs.ErrNotExist) {
				err = model.Conflict.Errorf("this disk has %q in another spelling; use that one", name)
			}
		}
	}
	switch {
	case err != nil:
		return nil, nameError(err, create)
	case f.isPrivate(info):
		return nil, model.Forbidden.Errorf("it is inseam's own data directory")
	case create && info.Mode()&fs.ModeSymlink != 0:
		return nil, model.Forbidden.Errorf("%q is a symbolic link, which is never followed", name)
	case create && !info.IsDir():
		return nil, model.Conflict.Errorf("%q is a file, not a folder", name)
	case !info.IsDir():
		return nil, fs.ErrNotExist
	}
	inner, err := folder.OpenRoot(name)
	if err != nil {
		return nil, err
	}
	if opened, err := inner.Stat("."); err != nil || !os.SameFile(info, opened) {
		closeRoot(inner)
		return nil, errors.Join(err, errReplaced)
	}
	return inner, nil
}

// lstat describes the entry that has exactly this name. Where the disk takes
// other spellings too, one of them could slip past a rule that excludes the name.
func lstat(folder *os.Root, name string) (fs.FileInfo, error) {
	if !allowedName(name) {
		return nil, errBadName
	}
	info, err := folder.Lstat(name)
	if errors.Is(err, syscall.ENAMETOOLONG) {
		return nil, errLongName
	}
	if err != nil || spelledOneWay(folder, name) {
		return info, err
	}
	dir, err := folder.Open(".")
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	names, err := dir.Readdirnames(-1)
	if err == nil && !slices.Contains(names, name) {
		err = fs.ErrNotExist
	}
	return info, err
}

// spelledOneWay reports, with no listing, that no other name finds this entry. On
// Linux that is so unless the disk is FAT, a Windows share or a folder of a Mac.
func spelledOneWay(folder *os.Root, name string) bool {
	if runtime.GOOS != "linux" || strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") {
		return false
	}
	// One letter is enough, and an ASCII one is folded by every disk that folds any.
	at := strings.IndexFunc(name, func(r rune) bool { return r < utf8.RuneSelf && unicode.IsLetter(r) })
	if at < 0 {
		at = strings.IndexFunc(name, func(r rune) bool { return unicode.SimpleFold(r) != r })
	}
	if at < 0 {
		return true
	}
	letter, size := utf8.DecodeRuneInString(name[at:])
	other := unicode.ToUpper(letter)
	if other == letter {
		other = unicode.ToLower(letter)
	}
	_, err := folder.Lstat(name[:at] + string(other) + name[at+size:])
	return errors.Is(err, fs.ErrNotExist)
}

// These mean absence to a reader, and an invalid name to a writer.
var errLongName, errBadName = errors.Join(fs.ErrNotExist), errors.Join(fs.ErrNotExist)

func nameError(err error, create bool) error {
	switch {
	case create && errors.Is(err, errLongName):
		return model.Invalid.Errorf("a name in the path is too long for this disk")
	case create && errors.Is(err, errBadName):
		return model.Invalid.Errorf(`Windows allows no name with one of <>:"\|?*, with a dot or space at its end, or of a device such as NUL`)
	}
	return err
}

// openFile opens a regular file, and nothing else.
func openFile(folder *os.Root, name string) (*os.File, error) {
	return untilSteady(func() (*os.File, error) { return tryOpenFile(folder, name) })
}

func tryOpenFile(folder *os.Root, name string) (*os.File, error) {
	info, err := folder.Lstat(name)
	if err != nil {
		return nil, err
	}
	if inCloud(info) {
		return nil, model.Forbidden.Errorf("its bytes are only in the cloud")
	}
	if !isFile(info) {
		return nil, model.Forbidden.Errorf("it is not a regular file")
	}
	// Without O_NONBLOCK, a pipe put in its place would hang the open.
	file, err := folder.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if opened, err := file.Stat(); err != nil || !os.SameFile(info, opened) {
		return nil, errors.Join(errReplaced, err, file.Close())
	}
	return file, nil
}
