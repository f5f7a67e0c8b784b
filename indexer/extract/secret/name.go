package secret

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

// strength is how surely a name stands before a secret.
type strength uint8

const (
	harmless strength = iota
	// vague names, such as "key", have a secret only if the value looks random.
	vague
	// credential names, such as "api_key", have one that a machine made, as a rule.
	credential
	// password names have one that a person may have chosen.
	password
	// numeric names, such as "PIN", have one if the value is a number.
	numeric
)

// maxName bounds the part of a name on either side of its keyword.
const maxName = 64

var (
	nameByte        = classOf(alnumBytes + "_-.")
	joiner          = classOf("_-. ")
	beforeShortName = classOf(" \t\r\n_-.,;(*\"'&?")

	passwordWords = []string{
		"password", "passwd", "passphrase", "passcode", "pwd", "psk", "passwort", "kennwort", "wachtwoord",
		"mot de passe", "contraseña", "senha", "lösenord", "hasło", "пароль", "Пароль", "密码", "密碼", "パスワード", "비밀번호",
		"contraseÑa", "lÖsenord", "hasŁo", "ПАРОЛЬ", "keymaterial", "bindpw", "rootpw",
	}
	// keyKinds make a credential of the "key" that they stand before.
	keyKinds = strings.Fields(`api secret private priv access account shared master encryption signing license licence
		auth app client admin service session subscription recovery ssh hmac jwt`)
	// pageWords make something harmless of the "token" or "key" that they stand before.
	pageWords = strings.Fields("page next continuation sync public pub publickey host cache primary foreign sort partition idempotency site")
	// aboutWords end the names of settings that are about a secret, and hold none.
	aboutWords = set(`file path dir name names id ids url uri endpoint type ref env var hash hashed digest length len size
		policy format field label prompt hint arn version fingerprint header prefix regex pattern command cmd method
		algorithm sha checksum expiry expires ttl count`)
)

func nameAnchors() []anchor {
	var anchors []anchor
	add := func(s strength, keywords ...string) {
		for _, keyword := range keywords {
			anchors = append(anchors, anchor{literal: keyword, anyCase: true, examine: func(f *finder, start, end int) { f.values.named(start, end, s) }})
		}
	}
	add(password, passwordWords...)
	add(credential, "secret", "token", "credential", "pass")
	add(vague, "key", "auth")
	// An anchor has three bytes, so this one takes in what follows it.
	for _, literal := range []string{"pw:", "pw=", "pw ", `pw"`, "pw,", "pw;", "pw\t", "pw\r", "pw\n"} {
		anchors = append(anchors, anchor{literal: literal, anyCase: true, examine: func(f *finder, start, end int) {
			// So few letters turn up by chance in encoded and binary data.
			if value := f.skip(end, blank, 8); beforeShortName[f.at(start-1)] && utf8.Valid(f.text[value:f.skip(value, withinWord, judged)]) {
				f.values.named(start, end-1, password)
			}
		}})
	}
	return anchors
}

// A name is what a value is labelled with: text[start:end].
type name struct {
	start, end int
	strength   strength
}

// named examines the name around the keyword at text[start:end], and its value.
func (f *valueFinder) named(start, end int, s strength) {
	if start < f.end {
		return
	}
	if f.at(end)|0x20 == 's' && !letter[f.at(end+1)] {
		f.plural(start, end, s)
		f.tables.column(start, end+1)
	}
	if f.at(end)|0x20 == 's' && !lower[f.at(end+1)] && f.hasFold(start, "cred") {
		end++
	}
	if lower[f.at(end)] || upper[f.at(end)] && upper[f.at(end-1)] {
		return // "keyboard", "passed"
	}
	f.tables.column(start, end)
	n := name{end: f.skip(end, nameByte, maxName)}
	for dotsLead := f.at(n.end) == ':'; !dotsLead && n.end > end && f.text[n.end-1] == '.'; {
		n.end--
	}
	if !mayFollowName[f.at(n.end)] {
		return
	}
	if n.start = f.skipBack(start, nameByte, maxName); f.at(n.start-1) == '\\' && n.start < start {
		n.start++
	}
	sep, separated := f.separator(n)
	literal := f.literalOf(n)
	if !separated && literal == 0 {
		return
	}
	if n.strength = f.judge(n, start, end, s); n.strength == harmless {
		return
	}
	if separated {
		f.value(n, sep)
	}
	if literal > 0 && literal >= f.end {
		f.quoted(n, separator{sign: '('}, literal+1, f.text[literal:literal+1])
	}
}

var mayFollowName = classOf(" \t\r\n:=\"'`\\*[](><&\xef\xc2\xe2\xe3")

// judge weighs a keyword by the words before and after it in its name.
func (f *valueFinder) judge(n name, start, end int, s strength) strength {
	before := f.skipBack(start, joiner, 1)
	follows := func(words []string) bool {
		for _, word := range words {
			if f.hasFold(before-len(word), word) {
				return true
			}
		}
		return false
	}
	switch keyword := strings.ToLower(string(f.text[start:end])); {
	case (keyword == "key" || keyword == "token") && follows(pageWords):
		return harmless
	case keyword == "key" && follows(keyKinds):
		s = credential
	case keyword == "pass" && follows([]string{"by", "com", "sur", "low", "high", "band", "multi", "render", "first", "second"}):
		return harmless
	case keyword == "pass" && (f.has(end, ":[") || f.has(start-len("--- "), "--- ")):
		return harmless // AsciiDoc's macro, and the report of a test
	case keyword == "pass" && (f.syntax == Config || start > n.start && !lower[f.at(start-1)]):
		s = password
	case keyword == "pwd" && (f.has(n.start, "PWD") || f.has(n.start, "OLDPWD")) && f.at(n.end+1) == '/':
		return harmless
	}
	rest := bytes.Trim(f.text[end:n.end], "_-."+digitBytes)
	if len(rest) == 0 {
		return s
	}
	last := len(rest) - 1
	for last > 0 && alnum[rest[last-1]] && (!upper[rest[last]] || upper[rest[last-1]]) {
		last--
	}
	if aboutWords[strings.ToLower(string(rest[last:]))] {
		return harmless
	}
	if s == password && f.syntax == Config && upper.all(rest) {
		return credential // DB_PASSWORD_PROD
	}
	return vague
}
