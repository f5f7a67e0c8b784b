package secret

import (
	"bytes"
	"strings"
)

// toolAnchors know where particular programs take a secret that no name labels.
func toolAnchors() []anchor {
	return []anchor{
		{literal: "curl ", examine: passwordAfter(true, " -u ", " --user ")},
		{literal: "mysql", examine: passwordAfter(false, " -p")},
		{literal: "sshpass", examine: passwordAfter(false, " -p ", " -p")},
		{literal: "identified by '", anyCase: true, examine: sqlPassword},
		{literal: "@tcp(", examine: dataSourcePassword},
		{literal: "machine ", examine: netrcPassword},
	}
}

var (
	withinCommand   = allBut("|;&\r\n")
	withinArgument  = allBut(" \t\r\n\"'`<\\")
	withinNetrcWord = allBut(" \t\r\n`")
	quoteSign       = classOf(`"'`)
)

// passwordAfter masks the argument of the first of some flags that a command has.
// withUser says that it is user:password.
func passwordAfter(withUser bool, flags ...string) func(f *finder, start, end int) {
	return func(f *finder, _, end int) {
		command := f.text[end-1 : f.commandEnd(end)]
		for _, flag := range flags {
			at := bytes.Index(command, []byte(flag))
			if at < 0 {
				continue
			}
			start := f.skip(end-1+at+len(flag), quoteSign, 1)
			value := f.text[start:f.skip(start, withinArgument, 256)]
			stop := start + len(value)
			if withUser {
				_, value, _ = bytes.Cut(value, []byte(":"))
			}
			if len(value) >= 4 && !isPlaceholder(value) {
				f.add(stop-len(value), stop, rule{kind: wordValue})
			}
			return
		}
	}
}

// commandEnd returns the end of the command that goes on at i, over a few continued lines.
func (d *document) commandEnd(i int) int {
	end := d.skip(i, withinCommand, 200)
	for lines := 1; lines < 8 && d.at(end-1) == '\\' && !withinLine[d.at(end)]; lines++ {
		end = d.skip(d.nextLine(end), withinCommand, 200)
	}
	return end
}

var (
	withinSQLString = allBut("'\r\n")
	withinPassword  = allBut(" \t\r\n\"'`:")
)

// sqlPassword masks the password in IDENTIFIED BY 'VALUE'.
func sqlPassword(f *finder, keyword, start int) {
	if !upper[f.at(keyword)] && !literalQuote[f.at(keyword-2)] {
		return // a sentence
	}
	if end := f.skip(start, withinSQLString, 256); f.at(end) == '\'' && !afterLiteral[f.at(start)] && !isPlaceholder(f.text[start:end]) {
		f.add(start, end, rule{kind: quotedValue, quote: '\''})
	}
}

// dataSourcePassword masks the password in user:VALUE@tcp(host), as MySQL's drivers take it.
func dataSourcePassword(f *finder, end, _ int) {
	if start := f.skipBack(end, withinPassword, 256); f.at(start-1) == ':' && !isPlaceholder(f.text[start:end]) {
		f.add(start, end, rule{kind: urlPassword})
	}
}

// netrcPassword masks the password in "machine HOST login USER password VALUE".
func netrcPassword(f *finder, _, at int) {
	next := func() string {
		start := f.skip(at, space, 16)
		at = f.skip(start, withinNetrcWord, 256)
		return string(f.text[start:at])
	}
	// Without a dot in it or a login after it, the host may be a word of a sentence.
	sure := strings.Contains(strings.Trim(next(), "."), ".")
	for range 4 {
		switch next() {
		case "login", "user", "account", "port":
			sure = next() != "and"
		case "password":
			if value := next(); sure && !isPlaceholder([]byte(value)) {
				f.add(at-len(value), at, rule{kind: wordValue})
			}
			return
		default:
			return
		}
	}
}
