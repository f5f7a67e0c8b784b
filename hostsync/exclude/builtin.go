package exclude

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"inseam/hostsync/source"
	"inseam/storage"
	"inseam/storage/model"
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
		credentials: `.env .envrc .ssh .aws .azure .gnupg .kube .password-store .netrc _netrc .npmrc .pypirc
			.pgpass .my.cnf .s3cfg .boto .htpasswd .git-credentials .vault-token .dockercfg .credentials.json
			credentials.json credentials.toml rclone.conf .rclone.conf .bash_history .zsh_history .psql_history
			.mysql_history .terraformrc credentials.tfrc.json`,
	})
	builtinExtensions = reasons(map[string]string{
		credentials: ".env .pem .key .p8 .p12 .pfx .ppk .jks .keystore .kdbx .tfstate .keychain-db",
		temporary:   ".swp .swo",
	})
	// builtinPairs are a folder's name and a name within it.
	builtinPairs = reasons(map[string]string{
		credentials: ".config/gcloud .config/gh .docker/config.json .codex/auth.json .gem/credentials .cargo/credentials",
	})
	keyNames     = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	envTemplates = []string{"example", "sample", "template", "dist"}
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

// builtin returns why the last segment of p is skipped on every host, or "".
func builtin(p string) string {
	dir, name := path.Split(p)
	name = strings.ToLower(name)
	// An editor's or a person's spare copy of a secret is a secret too.
	for _, suffix := range [...]string{"~", ".bak", ".backup", ".old", ".orig", ".save", " copy"} {
		name = strings.TrimSuffix(name, suffix)
	}
	extension := path.Ext(name)
	if reason := builtinNames[name]; reason != "" {
		return reason
	}
	if reason := builtinExtensions[extension]; reason != "" {
		return reason
	}
	switch {
	case source.IsTemp(name) || editorsOwn(name):
		return temporary
	case len(name) > 4 && name[:4] == ".env" && strings.IndexByte(".-_ ", name[4]) >= 0 && !isTemplate(name):
		return credentials
	case strings.HasPrefix(name, "id_") && extension == "":
		for _, key := range keyNames {
			if strings.HasPrefix(name, key) {
				return credentials
			}
		}
	}
	if parent := path.Base(dir); parent[0] == '.' {
		return builtinPairs[strings.ToLower(parent)+"/"+name]
	}
	return ""
}

func isTemplate(name string) bool {
	return slices.Contains(envTemplates, name[strings.LastIndexAny(name, ".-_ ")+1:])
}

// editorsOwn knows what stands beside an open document: the auto-save of Emacs,
// which may be of a secret, and the locks of Microsoft Office and LibreOffice.
func editorsOwn(name string) bool {
	return strings.HasPrefix(name, "~$") ||
		strings.HasSuffix(name, "#") && (name[0] == '#' || strings.HasPrefix(name, ".~lock."))
}

// ErrPrivateKey refuses a file that is a private key, whatever its name.
var ErrPrivateKey = model.Forbidden.Errorf("it is a private key, or a backup that holds one")

// IsPrivateKey judges a file by its first 100 bytes or more. A backup counts: it
// has its store's key, and the text of every host.
func IsPrivateKey(head []byte) bool {
	if storage.IsBackup(head) {
		return true
	}
	// Without its mark and its zeros, ASCII in UTF-16 is ASCII.
	head = bytes.ReplaceAll(head[:min(len(head), 100)], []byte{0}, nil)
	head = bytes.TrimLeft(head, "\ufeff\ufffd \t\r\n")
	line, _, _ := bytes.Cut(head, []byte("\n"))
	return bytes.HasPrefix(line, []byte("PuTTY-User-Key-File-")) ||
		bytes.HasPrefix(line, []byte("-----BEGIN ")) && bytes.Contains(line, []byte("PRIVATE KEY"))
}
