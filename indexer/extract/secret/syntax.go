package secret

import (
	"path"
	"strings"
)

// Syntax is the kind of text. It decides how readily a named value counts as a
// secret; keys, tokens and URLs are found alike in all.
type Syntax uint8

const (
	// Prose is notes, mail and documents: a value must look like a password, or be
	// all that follows its label.
	Prose Syntax = iota + 1
	// Code is a program: a value must be a string literal that looks like a password.
	Code
	// Config is a configuration file: any value but a placeholder counts.
	Config
)

var (
	configExtensions = set(`json jsonc json5 yaml yml toml ini cfg conf config cnf properties props tfvars hcl env
		xml plist ovpn nmconnection service netdev network secrets secret credentials kubeconfig rdp reg prefs
		settings xcconfig pubxml publishsettings har`)
	configNames = set(`config kubeconfig credentials secrets secret settings env environment dockerfile containerfile
		procfile caddyfile authinfo msmtprc muttrc fetchmailrc bashrc zshrc zshenv zprofile profile bash_profile
		gitconfig yarnrc condarc wgetrc curlrc mbsyncrc offlineimaprc`)
	codeExtensions = set(`c h cc cpp cxx hpp hh m mm s asm go rs py pyi rb php java kt kts scala groovy gradle cs fs vb swift
		js mjs cjs jsx ts tsx vue svelte dart lua pl pm r jl hs ml ex exs erl clj zig nim tf proto y l dts dtsi
		css scss less awk mk cmake el`)
	// spareExtensions are put after a file's own, by people and by tools.
	spareExtensions = set("bak backup old orig save copy local dist example sample template tmpl tpl j2 in disabled gz bz2 xz zst")
)

// SyntaxOf judges a file by its name alone, so that moving a folder changes nothing.
func SyntaxOf(p string) Syntax {
	name := strings.TrimRight(strings.ToLower(path.Base(p)), "~")
	for {
		dot := strings.LastIndexByte(name, '.')
		last := name[dot+1:]
		switch {
		case configExtensions[last], configNames[last]:
			return Config
		case dot > 0 && codeExtensions[last]:
			return Code
		case dot <= 0 || !spareExtensions[last] && strings.Trim(last, "0123456789-_") != "" && !strings.HasPrefix(name, "dockerfile."):
			return Prose
		}
		name = name[:dot]
	}
}

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}
