package secret

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	credentialNames = set(`.env .envrc .ssh .aws .azure .gnupg .kube .password-store .netrc _netrc .npmrc .pypirc
			.pgpass .my.cnf .s3cfg .boto .htpasswd .git-credentials .vault-token .dockercfg .credentials.json
			credentials.json credentials.toml rclone.conf .rclone.conf .terraformrc credentials.tfrc.json
			.zhistory .histfile .history .rhistory .dbshell fish_history consolehost_history.txt .bash_sessions .zsh_sessions
			.authinfo .smbcredentials .davfs2 .mylogin.cnf .erlang.cookie .xauthority application_default_credentials.json
			logins.json logins-backup.json key3.db key4.db wallet.dat`)
	credentialExtensions = set(".env .pem .p8 .p12 .pfx .ppk .jks .keystore .kdbx .tfstate .keychain-db .keychain .kdb .1pux .1pif .opvault .psafe3 .keytab .keyring")
	// exportStarts begin the names that credentials are downloaded under.
	exportStarts = strings.Fields("client_secret bitwarden_export bitwarden_encrypted_export lastpass_export 1passwordexport")
	// exportEnds end those of exported passwords and access keys.
	exportEnds   = strings.Fields("passwords.csv passwords.json passwörter.csv logins.csv credentials.csv accesskeys.csv rootkey.csv")
	keyNames     = []string{"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"}
	envTemplates = []string{"example", "sample", "template", "dist"}
)

// IsCredentialName reports whether a name, in lower case, is that of a file or folder
// that holds credentials, or of a copy of one.
func IsCredentialName(given string) bool {
	name := Original(given)
	extension := path.Ext(name)
	switch {
	case credentialNames[given], credentialNames[name], credentialExtensions[extension]:
		return true
	case isEnvironment(name), isHistory(name), strings.Contains(name, ".tfstate."), isExport(name, extension):
		return true
	}
	return extension == "" && slices.ContainsFunc(keyNames, func(key string) bool { return strings.HasPrefix(name, key) })
}

// isEnvironment knows .env and its variants, but for templates.
func isEnvironment(name string) bool {
	return path.Ext(name) == ".env" || len(name) > 4 && name[:4] == ".env" && strings.IndexByte(".-_ ", name[4]) >= 0 && !isTemplate(name)
}

// copyMark is what browsers, file managers and people add to the name of a copy,
// before its extension or after it.
var copyMark = regexp.MustCompile(`(~|\.(bak|backup|old|orig|save|gz|bz2|xz|zst)|( -)? copy( \d+)?| ?\((\d+|copy)\)|[ ._-]\d[\d_-]*)$`)

// Original returns the name that a file may be a copy of. A copy of a secret is a secret too.
func Original(name string) string {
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
