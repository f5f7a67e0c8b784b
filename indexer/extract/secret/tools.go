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
		{literal: "kind: Secret", examine: func(f *finder, start, end int) { f.manifests.kubernetesSecret(start, end) }},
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
		command := f.text[end-1 : f.skip(end, withinCommand, 200)]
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
