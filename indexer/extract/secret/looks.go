package secret

import (
	"bytes"
	"strings"
)

// judged is how much of a value's start tells what it is.
const judged = 128

var (
	// standIns are written where a secret would be.
	standIns = set(`password passwd pass pwd pw secret token key apikey api_key value string text null nil none
		undefined true false redacted hidden masked example placeholder todo tbd foo bar baz xyz mypassword`)
	standInStarts = strings.Fields(`${ $( {{ {% %( #{ <% <your your_ your- yourpass yourapi yourtoken insert_ insert- replace_ replace-
		env: env. env( os.env process.env file: vault: op:// arn: enc[ !vault !secret !ref !sub !env secretref
		$1$ $2a$ $2b$ $2y$ $5$ $6$ $y$ $argon2 $pbkdf2 $scrypt $apr1$ pbkdf2_ {ssha} {sha} sha1: sha256: sha256- sha512: sha512- md5:`)
	// settings are what follows a secret's name in a schema, a switch or a form.
	settings = set(`yes no on off 0 1 -1 ~ required optional enabled disabled auto default prompt ask empty blank unset
		unknown unchanged same n/a str int bool boolean bytes object any always never read write inherit
		incorrect invalid wrong correct expired changed reset forgot forgotten missing below above attached`)

	variableName = classOf(upperBytes + digitBytes + "_")
	identifier   = classOf(lowerBytes + upperBytes + "_")
	plainWords   = classOf(lowerBytes + upperBytes + "_-./:' ")
	filler       = classOf("xX*.#_-0?•…")
	passwordSign = classOf("!@#$%^&*+=?~")
)

// isPlaceholder knows what stands in for a secret: a variable, a template, a hash,
// a row of stars, and the mask itself.
func isPlaceholder(value []byte) bool {
	if len(value) == 0 {
		return true
	}
	first, last := value[0], value[len(value)-1]
	value = value[:min(len(value), judged)]
	lowered := strings.ToLower(string(value))
	for _, start := range standInStarts {
		if strings.HasPrefix(lowered, start) {
			return true
		}
	}
	switch {
	case standIns[lowered], isFiller(value), strings.Contains(lowered, Mark[:len(Mark)-1]), strings.HasSuffix(lowered, "_here"):
		return true
	case first == '$':
		return variableName.all(value[1:]) || identifier.all(value[1:])
	case first == '%':
		return last == '%' || len(value) <= 3
	}
	return first == '<' && last == '>' || first == '[' && last == ']' || first == '{' && last == '}'
}

// isFiller knows values such as xxxxxxxx, ******** and abc....
func isFiller(value []byte) bool {
	return filler.all(value) || bytes.HasSuffix(value, []byte("...")) ||
		bytes.Contains(value, []byte("xxxxxxxx")) || bytes.Contains(value, []byte("XXXXXXXX")) || bytes.Contains(value, []byte("EXAMPLE"))
}

// isSetting knows unquoted values that are no secret: switches, types, and the start of a structure.
func isSetting(value []byte) bool {
	if len(value) == 0 || len(value) > 40 {
		return len(value) == 0
	}
	lowered := strings.ToLower(string(value))
	isAlias := (value[0] == '*' || value[0] == '&') && plainWords.all(value[1:])
	return settings[lowered] || standIns[lowered] || isAlias || lowered == "{" || lowered == "[" ||
		strings.HasPrefix(lowered, "var.") || strings.HasPrefix(lowered, "local.") || strings.HasPrefix(lowered, "data.")
}

// isExpression knows code that is quoted in prose: a call, an index or a member.
func isExpression(value []byte) bool {
	value = value[:min(len(value), judged)]
	if open := bytes.IndexAny(value, "(["); open > 0 && nameByte.all(value[:open]) {
		last := value[len(value)-1]
		return last == ')' || last == ']' || open == len(value)-1 || value[open+1] == '\'' || digit.count(value) == 0
	}
	return bytes.Contains(value, []byte("->")) || bytes.Contains(value, []byte("::")) ||
		bytes.ContainsAny(value, "._") && plainWords.all(value)
}

func isPath(value []byte) bool {
	for _, start := range []string{"/", "./", "../", "~/", "http://", "https://"} {
		if bytes.HasPrefix(value, []byte(start)) {
			return start != "/" || !isRandom(value)
		}
	}
	return false
}

// isSentence tells a message or a description from a passphrase by its capital.
func isSentence(value []byte) bool {
	words := bytes.Fields(value[:min(len(value), judged)])
	return len(words) > 7 || len(words) > 1 && upper[value[0]] && digit.count(words[0]) == 0 && bytes.Contains(bytes.ToLower(value), []byte("password")) ||
		len(words) > 2 && upper[value[0]] && letter.all(words[0]) && value[len(value)-1] == '.'
}

func isUUID(value []byte) bool { return len(value) == 36 && bytes.Count(value, []byte("-")) == 4 }

// looksLikePassword reports whether a value is no word, name, number or path.
func looksLikePassword(value []byte) bool {
	value = value[:min(len(value), judged)]
	if len(value) < 5 || bytes.ContainsAny(value, " \t") || isPath(value) || value[len(value)-1] == ':' || isEscaped(value) {
		return false
	}
	letters, digits := letter.count(value), digit.count(value)
	if letters == 0 {
		return digits == len(value) && digits >= 6
	}
	isNumber := bytes.HasPrefix(value, []byte("0x")) && len(value) <= 18
	signs := passwordSign.count(value[:len(value)-1])
	isFormat := bytes.Contains(value, []byte("%s")) || bytes.Contains(value, []byte("%v")) || bytes.Contains(value, []byte("%d"))
	return !isNumber && (digits > 0 || signs > 0 && !isFormat || len(value) >= 12 && isRandom(value))
}

// isEscaped knows a program's strings of bytes, and its messages.
func isEscaped(value []byte) bool {
	return bytes.HasPrefix(value, []byte(`\u`)) || bytes.HasPrefix(value, []byte(`\x`)) || value[0] == '%' && bytes.HasSuffix(value, []byte(`\n`))
}

// isRandom reports whether a value changes between digits, capitals and small
// letters more often than names do.
func isRandom(value []byte) bool {
	value = value[:min(len(value), judged)]
	changes := 0
	for i := 1; i < len(value); i++ {
		a, b := value[i-1], value[i]
		if alnum[a] && alnum[b] && (digit[a] != digit[b] || lower[a] && upper[b]) {
			changes++
		}
	}
	return changes >= 3 && (changes*5 >= len(value) || changes*8 >= len(value) && digit.count(value) > 2)
}
