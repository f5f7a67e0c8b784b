package model

import "bytes"

// BackupMagic starts every backup file.
const BackupMagic = "inseam backup\n"

// IsBackup reports whether head is the start of a backup. The length of the first field
// tells one from a text that begins with the same words.
func IsBackup(head []byte) bool {
	rest, found := bytes.CutPrefix(head, []byte(BackupMagic))
	return found && len(rest) > 0 && rest[0] < '\t'
}
