package exclude

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"inseam/indexer/extract/secret"
	"inseam/storage/model"
)

// ErrPrivateKey refuses a file that is a private key, whatever its name.
var ErrPrivateKey = model.Forbidden.Errorf("it is a private key, a list of passwords, or a backup that holds a key")

// isPrivateKey judges a file by its first 100 bytes or more. A backup counts: it
// has its store's key, and the text of every host.
func isPrivateKey(head []byte) bool {
	if model.IsBackup(head) {
		return true
	}
	// Without its mark and its zeros, ASCII in UTF-16 is ASCII.
	head = bytes.ReplaceAll(head[:min(len(head), 100)], []byte{0}, nil)
	head = bytes.TrimLeft(head, "\ufeff\ufffd \t\r\n")
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.HasPrefix(line, []byte("PuTTY-User-Key-File-")) ||
		bytes.HasPrefix(line, []byte("-----BEGIN ")) && bytes.Contains(line, []byte("PRIVATE KEY"))
}

// IsCredential judges the file at p by its first 100 bytes or more, where its name
// alone does not tell.
func IsCredential(p string, head []byte) bool {
	switch path.Ext(secret.Original(strings.ToLower(path.Base(p)))) {
	case ".key":
		// Keynote's presentations are zip files.
		return !bytes.HasPrefix(head, []byte("PK\x03\x04"))
	case ".csv":
		if isPasswordList(head) {
			return true
		}
	}
	return isPrivateKey(head)
}

// isPasswordList knows what browsers and password managers export, by its columns.
func isPasswordList(head []byte) bool {
	header, _, _ := strings.Cut(strings.ToLower(string(head[:min(len(head), 128)])), "\n")
	columns := strings.FieldsFunc(header, func(r rune) bool { return strings.ContainsRune(",;\t\"\r\ufeff", r) })
	has := func(names ...string) bool {
		return slices.ContainsFunc(columns, func(c string) bool { return slices.Contains(names, strings.TrimSpace(c)) })
	}
	return has("password", "login_password", "secret access key") && has("username", "user name", "login_username", "login name", "url", "access key id")
}
