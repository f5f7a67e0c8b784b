package exclude

import (
	"cmp"
	"path"
	"strings"

	"inseam/hostsync/source"
	"inseam/indexer/extract/secret"
)

// The reasons of the built-in rules.
const (
	versionControl = "version control"
	dependencies   = "installed dependencies"
	credentials    = "may hold credentials"
	temporary      = "temporary file"
)

// The tables are in lower case, and match in any case.
var (
	builtinNames = reasons(map[string]string{
		versionControl: ".git .hg .svn .bzr .jj _darcs",
		dependencies:   "node_modules",
	})
	// credentialPairs has folders, and the names within each that hold credentials.
	credentialPairs = map[string]map[string]bool{
		".config": {"gcloud": true, "gh": true}, ".docker": {"config.json": true}, ".codex": {"auth.json": true},
		".gem": {"credentials": true}, ".cargo": {"credentials": true},
	}
)

func reasons(lists map[string]string) map[string]string {
	table := map[string]string{}
	for reason, names := range lists {
		for name := range strings.FieldsSeq(names) {
			table[name] = reason
		}
	}
	return table
}

// HoldsCredentials reports whether a file is skipped for that, by its name or its first bytes.
func HoldsCredentials(p string, data []byte) bool {
	return builtin(p) == credentials || IsCredential(p, data)
}

// builtin returns why the last segment of p is skipped on every host, or "".
func builtin(p string) string {
	given := fold(path.Base(p))
	name := secret.Original(given)
	switch reason, extension := cmp.Or(builtinNames[given], builtinNames[name]), path.Ext(name); {
	case reason != "":
		return reason
	case source.IsTemp(given) || editorsOwn(given) || extension == ".swp" || extension == ".swo":
		return temporary
	case secret.IsCredentialName(given), credentialPairs[strings.ToLower(path.Base(path.Dir(p)))][name]:
		return credentials
	}
	return ""
}

// editorsOwn knows what stands beside an open document: the auto-save of Emacs,
// which may be of a secret, and the locks of Microsoft Office and LibreOffice.
func editorsOwn(name string) bool {
	return strings.HasPrefix(name, "~$") ||
		strings.HasSuffix(name, "#") && (name[0] == '#' || strings.HasPrefix(name, ".~lock."))
}
