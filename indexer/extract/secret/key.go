package secret

import (
	"bytes"
	"encoding/base64"
)

const (
	// maxKey bounds a private key with its armour and quoting.
	maxKey = Reach / 2
	// maxHeaders is how far a key's body may start from its BEGIN line, and maxGap
	// how much quoting or markup may stand between two of its lines.
	maxHeaders, maxGap = 400, 120
	// minKeyLine is the shortest run of base64 that is taken for a line of a key.
	minKeyLine = 20
)

// keyFinder finds private keys.
type keyFinder struct {
	*document
	end int
}

func ofKeys(examine func(f *keyFinder, start, end int)) func(f *finder, start, end int) {
	return func(f *finder, start, end int) { examine(&f.keys, start, end) }
}

func keyAnchors() []anchor {
	anchors := []anchor{
		{literal: "PRIVATE KEY", examine: ofKeys((*keyFinder).armouredKey)},
		{literal: "OpenVPN Static key", examine: ofKeys((*keyFinder).armouredKey)},
		{literal: "Private-Lines:", examine: func(f *finder, _, end int) { f.keys.keyBody(end, "Private-MAC") }},
		{literal: "LS0tLS1CRUdJTi", examine: ofKeys((*keyFinder).encodedKey)},
	}
	// How keys without armour start: RSA in PKCS #8 and PKCS #1, elliptic curves in
	// PKCS #8 and SEC 1, Ed25519, and OpenSSH's own form.
	for _, literal := range []string{
		"IBADANBgkqhkiG9w0BAQEFAASC", "IBAAKCAQEA", "IBAAKCAgEA", "IBAAKBgQ", "AgEAMBMGByqGSM49", "MHcCAQEEI",
		"MC4CAQAwBQYDK2VwBCIEI", "b3BlbnNzaC1rZXktdjE",
	} {
		anchors = append(anchors, anchor{literal: literal, examine: ofKeys((*keyFinder).bareKey)})
	}
	for _, member := range []string{"d", "p", "q", "dp", "dq", "qi", "k"} {
		anchors = append(anchors, anchor{literal: `"` + member + `"`, examine: ofKeys((*keyFinder).webKeyMember)})
	}
	return anchors
}

// armouredKey masks what lies between BEGIN and END, which stay to tell what it was.
func (f *keyFinder) armouredKey(start, end int) {
	line := f.text[f.skipBack(start, withinLine, 24):start]
	if bytes.Contains(line, []byte("BEGIN ")) {
		f.keyBody(end, "END ")
	}
}

// encodedKey masks a PEM file that was encoded whole, as in a kubeconfig.
func (f *keyFinder) encodedKey(start, _ int) {
	var head [48]byte
	n, _ := base64.StdEncoding.Decode(head[:], f.text[start:f.skip(start, base64Std, 56)]) // What decodes is enough.
	if bytes.Contains(head[:n], []byte("PRIVATE KEY")) {
		f.keyBody(start, "")
	}
}

func (f *keyFinder) bareKey(start, _ int) {
	if start = f.skipBack(start, alnum, 8); f.at(start-1) == '\\' {
		start++
	}
	f.keyBody(start, "")
}

// webKeyMember masks a private member of a JSON Web Key.
func (f *keyFinder) webKeyMember(_, end int) {
	colon := f.skip(end, blank, 4)
	start := f.skip(colon+1, blank, 4) + 1
	if f.at(colon) != ':' || f.at(start-1) != '"' {
		return
	}
	end = f.skip(start, base64URL, maxKey)
	if end-start >= 40 && bytes.Contains(f.text[max(start-4096, 0):min(end+4096, len(f.text))], []byte(`"kty"`)) {
		f.add(start, end, rule{kind: privateKey})
	}
}

// keyBody masks the lines of base64 that follow from, however they are indented,
// quoted or escaped. closer, if not empty, is the word that should end them.
func (f *keyFinder) keyBody(from int, closer string) {
	if from < f.end {
		return
	}
	var runs []Span
	sure, last, gap := 0, from, maxHeaders // runs[:sure] ends with a whole line of the key, at last.
	for at := from; at < len(f.text) && at < from+maxKey && at-last <= gap; {
		start, end := f.nextRun(at, last+gap)
		if closer != "" && f.has(start, closer) {
			sure = len(runs)
			break
		}
		if f.has(start, "BEGIN ") || start == end {
			break
		}
		isLine := f.isKeyLine(start, end)
		if isLine && closer == "" && sure > 0 && !f.continues(last, start) {
			break
		}
		if isLine || sure > 0 {
			runs = append(runs, Span{Start: start, End: end})
		}
		if at = end; isLine {
			sure, last, gap = len(runs), end, maxGap
		}
	}
	// A key that is not closed may still end in a short line.
	if sure < len(runs) && f.continues(last, runs[sure].Start) && !withinLine[f.at(runs[sure].End)] && f.at(last-1) != '=' {
		sure++
	}
	for i, run := range runs[:sure] {
		if i > 0 && withinLine.all(f.text[runs[i-1].End:run.Start]) {
			f.spans[len(f.spans)-1].End = run.End
		} else {
			f.add(run.Start, run.End, rule{kind: privateKey})
		}
		f.end = run.End
	}
}

var quoting = classOf(" \t\r\n>#*/\"'+,\\nr")

// continues reports whether only one line end and quoting lie between two runs.
func (f *keyFinder) continues(end, start int) bool {
	between := f.text[end:start]
	return quoting.all(between) && bytes.Count(between, []byte("\n")) <= 1
}

func (f *keyFinder) isKeyLine(start, end int) bool {
	run := f.text[start:end]
	isHex := len(run) == 32 && digit.count(run) > 8 // as OpenVPN writes its keys
	return len(run) >= minKeyLine && f.at(start-1) != ',' && (isHex || upper.count(run) >= len(run)/5 && lower.count(run) > 0)
}

// nextRun returns the first run of base64 that starts in text[at:limit], or an empty
// one. Escapes of line ends, tags and the signs of comments are not part of any.
func (f *keyFinder) nextRun(at, limit int) (start, end int) {
	for limit = min(limit, len(f.text)); at < limit; {
		switch c := f.text[at]; {
		case c == '\\':
			at = f.skip(at, backslash, 4)
			if next := f.at(at); next == 'n' || next == 'r' || next == 't' {
				at++
			}
		case c == '<' && f.tagEnd(at) > at:
			at = f.tagEnd(at)
		case c == '&' && f.at(f.skip(at+1, entity, 6)) == ';':
			at = f.skip(at+1, entity, 6)
		case base64Std[c]:
			end = f.skip(at, base64Std, maxKey)
			for f.has(end, `\/`) || f.has(end, `\u00`) {
				end = f.skip(end+1, base64Std, maxKey)
			}
			if end-at > 3 || alnum.count(f.text[at:end]) > 0 {
				return at, end
			}
			at = end
		default:
			at++
		}
	}
	return limit, limit
}

var (
	backslash = classOf(`\`)
	entity    = classOf(alnumBytes + "#")
)
