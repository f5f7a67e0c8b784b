package exclude

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"inseam/hostsync/source"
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
			credentials.json credentials.toml rclone.conf .rclone.conf .terraformrc credentials.tfrc.json
			.zhistory .histfile .history .rhistory .dbshell fish_history consolehost_history.txt .bash_sessions .zsh_sessions
			.authinfo .smbcredentials .davfs2 .mylogin.cnf .erlang.cookie .xauthority application_default_credentials.json
			logins.json logins-backup.json key3.db key4.db wallet.dat`,
	})
	builtinExtensions = reasons(map[string]string{
		credentials: ".env .pem .p8 .p12 .pfx .ppk .jks .keystore .kdbx .tfstate .keychain-db .keychain .kdb .1pux .1pif .opvault .psafe3 .keytab .keyring",
		temporary:   ".swp .swo",
	})
	// builtinPairs are a folder's name and a name within it.
	builtinPairs = reasons(map[string]string{
		credentials: ".config/gcloud .config/gh .docker/config.json .codex/auth.json .gem/credentials .cargo/credentials",
	})
	// exportStarts begin the names that credentials are downloaded under.
	exportStarts = strings.Fields("client_secret bitwarden_export bitwarden_encrypted_export lastpass_export 1passwordexport")
	// exportEnds end those of exported passwords and access keys.
	exportEnds   = strings.Fields("passwords.csv passwords.json passwörter.csv logins.csv credentials.csv accesskeys.csv rootkey.csv")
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

// HoldsCredentials reports whether a file is skipped for that, by its name or its first bytes.
func HoldsCredentials(p string, data []byte) bool {
	return builtin(p) == credentials || IsCredential(p, data)
}

// builtin returns why the last segment of p is skipped on every host, or "".
func builtin(p string) string {
	dir, name := path.Split(p)
	given := fold(name)
	name = original(given)
	extension := path.Ext(name)
	if reason := cmp.Or(builtinNames[given], builtinNames[name]); reason != "" {
		return reason
	}
	if reason := builtinExtensions[extension]; reason != "" {
		return reason
	}
	switch {
	case source.IsTemp(given) || editorsOwn(given):
		return temporary
	case len(name) > 4 && name[:4] == ".env" && strings.IndexByte(".-_ ", name[4]) >= 0 && !isTemplate(name):
		return credentials
	case isHistory(name), strings.Contains(name, ".tfstate."), isExport(name, extension):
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

// copyMark is what browsers, file managers and people add to the name of a copy,
// before its extension or after it.
var copyMark = regexp.MustCompile(`(~|\.(bak|backup|old|orig|save|gz|bz2|xz|zst)|( -)? copy( \d+)?| ?\((\d+|copy)\)|[ ._-]\d[\d_-]*)$`)

// original returns the name that a file may be a copy of. A copy of a secret is a secret too.
func original(name string) string {
	strip := func(s string) string {
		for mayBeCopy(s) {
			at := copyMark.FindStringIndex(s)
			if at == nil || at[0] == 0 {
				break
			}
			s = s[:at[0]]
		}
		return s
	}
	name = strip(name)
	extension := path.Ext(name)
	if extension != ".json" && extension != ".csv" && extension != ".conf" && extension != ".toml" {
		return name
	}
	return strip(strings.TrimSuffix(name, extension)) + extension
}

// mayBeCopy spares nearly all names the regular expression.
func mayBeCopy(name string) bool {
	if name == "" {
		return false
	}
	switch path.Ext(name) {
	case ".bak", ".backup", ".old", ".orig", ".save", ".gz", ".bz2", ".xz", ".zst":
		return true
	}
	return strings.IndexByte("~)0123456789", name[len(name)-1]) >= 0 || strings.HasSuffix(name, " copy")
}

// isHistory knows the histories of shells and other prompts, such as .python_history.
func isHistory(name string) bool {
	return strings.HasPrefix(name, ".") && (strings.HasSuffix(name, "_history") || strings.HasSuffix(name, "-history"))
}

func isExport(name, extension string) bool {
	return (extension == ".json" || extension == ".csv") &&
		(slices.ContainsFunc(exportStarts, func(s string) bool { return strings.HasPrefix(name, s) }) ||
			slices.ContainsFunc(exportEnds, func(s string) bool { return strings.HasSuffix(name, s) }))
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
