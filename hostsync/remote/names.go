package remote

import (
	"strings"

	"inseam/storage/model"
)

// IsSegment reports whether a name from a server can be one segment of a path.
func IsSegment(name string) bool {
	return name != "" && name != "." && name != ".." && !strings.ContainsAny(name, "/\x00")
}

// SkipReason is why a path must not be sent to a server, or "". Servers on
// Windows, and SeaweedFS, read a backslash as a separator: such a path could
// reach above the root, or a file that is excluded.
func SkipReason(path string) string {
	if strings.Contains(path, `\`) {
		return "backslash in the name"
	}
	return ""
}

// CheckPath refuses a path that has a SkipReason.
func CheckPath(path string) error {
	if reason := SkipReason(path); reason != "" {
		return model.Forbidden.Errorf("%s is skipped: %s", path, reason)
	}
	return nil
}
