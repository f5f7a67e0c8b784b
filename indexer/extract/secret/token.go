package secret

import (
	"bytes"
	"strings"
)

// maxToken bounds a token, and a named value on one line.
const maxToken = 16 << 10

// A shape is how an issuer's tokens look.
type shape struct {
	prefixes string
	body     *class
	// The body's length lies between these. A longest of 0 sets no bound.
	shortest, longest int
}

var (
	upperOrDigit = classOf(upperBytes + digitBytes)
	hexDigit     = classOf(digitBytes + "abcdefABCDEF")
	dotted       = classOf(alnumBytes + "-_.")
)

var shapes = []shape{
	{"AKIA ASIA", upperOrDigit, 16, 16},                                  // AWS
	{"ghp_ gho_ ghu_ ghs_ ghr_", alnum, 30, 0},                           // GitHub
	{"github_pat_", base64URL, 30, 0},                                    // GitHub
	{"glpat- gldt- glrt- glptt- gloas- glcbt-", dotted, 20, 0},           // GitLab
	{"xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", dotted, 20, 0},   // Slack
	{"sk_live_ rk_live_ sk_test_ rk_test_ whsec_", alnum, 16, 0},         // Stripe
	{"sk-", base64URL, 32, 0},                                            // OpenAI, Anthropic and others
	{"AIza", base64URL, 35, 35},                                          // Google
	{"GOCSPX- ya29. 1//0", dotted, 24, 0},                                // Google's OAuth
	{"npm_ hf_ gsk_ r8_ pplx- xai- lin_api_ ntn_ sbp_", alnum, 30, 0},    // npm, Hugging Face and others
	{"pypi-AgE dckr_pat_ tskey- hvs. hvb. dp.pt. dp.st.", dotted, 20, 0}, // PyPI, Docker, Tailscale, Vault, Doppler
	{"dop_v1_ doo_v1_ dor_v1_ rubygems_ dapi", hexDigit, 32, 64},         // DigitalOcean, RubyGems, Databricks
	{"shpat_ shpss_ shpca_ shppa_", hexDigit, 32, 32},                    // Shopify
	{"glsa_ glc_ sntrys_ sntryu_ PMAK- figd_", base64Any, 32, 0},         // Grafana, Sentry, Postman, Figma
	{"ATATT3 sq0atp- sq0csp- xkeysib- pscale_tkn_", base64Any, 22, 0},    // Atlassian, Square, Brevo, PlanetScale
	{"SG.", dotted, 60, 80},                                              // SendGrid
	{"AGE-SECRET-KEY-1", upperOrDigit, 50, 0},                            // age
}

// webhooks are addresses whose rest is the credential.
const webhooks = "hooks.slack.com/services/ discord.com/api/webhooks/ discordapp.com/api/webhooks/ api.telegram.org/bot"

// tokenFinder finds the secrets that are known by their shape.
type tokenFinder struct {
	*document
	end int
}

func ofTokens(examine func(f *tokenFinder, start, end int)) func(f *finder, start, end int) {
	return func(f *finder, start, end int) { examine(&f.tokens, start, end) }
}

func tokenAnchors() []anchor {
	anchors := []anchor{
		{literal: "eyJ", examine: ofTokens((*tokenFinder).webToken)},
		{literal: "://", examine: ofTokens((*tokenFinder).urlPassword)},
		{literal: `:\/\/`, examine: ofTokens((*tokenFinder).urlPassword)},
		{literal: "bearer ", anyCase: true, examine: ofTokens((*tokenFinder).authorization)},
		{literal: "Basic ", examine: ofTokens((*tokenFinder).authorization)},
	}
	for _, s := range shapes {
		for prefix := range strings.FieldsSeq(s.prefixes) {
			anchors = append(anchors, anchor{literal: prefix, examine: ofTokens(s.examine)})
		}
	}
	hookPath := classOf(alnumBytes + "-_/:")
	for prefix := range strings.FieldsSeq(webhooks) {
		anchors = append(anchors, anchor{literal: prefix, examine: func(f *finder, _, start int) {
			if end := f.tokens.tokenRun(start, hookPath); end-start >= 30 && isRandom(f.text[start:end]) {
				f.add(start, end, rule{kind: knownToken})
			}
		}})
	}
	return anchors
}

// tokenRun returns the end of the run that starts at start, without a final stop.
func (f *tokenFinder) tokenRun(start int, body *class) int {
	if start < f.end {
		return start
	}
	end := f.skip(start, body, maxToken)
	if end-start > 256 {
		f.end = end
	}
	for end > start && f.text[end-1] == '.' {
		end--
	}
	return end
}

func (s shape) examine(f *tokenFinder, start, bodyStart int) {
	if !f.startsWord(start) {
		return
	}
	end := f.tokenRun(bodyStart, s.body)
	body := f.text[bodyStart:end]
	if len(body) < s.shortest || s.longest > 0 && len(body) > s.longest || alnum[f.at(end)] || isFiller(body) {
		return
	}
	// Short prefixes also start names, and turn up by chance in encoded data.
	if bodyStart-start <= 4 {
		encoded := (f.at(start-1) == '+' || f.at(start-1) == '/') && (f.at(end) == '+' || f.at(end) == '/')
		if encoded || s.body != alnum && s.body != upperOrDigit && !isRandom(body) {
			return
		}
	}
	f.add(start, end, rule{kind: knownToken})
}

// webToken masks a signed JSON Web Token.
func (f *tokenFinder) webToken(start, _ int) {
	if !f.startsWord(start) {
		return
	}
	end := f.tokenRun(start, dotted)
	token := f.text[start:end]
	if bytes.Count(token, []byte(".")) >= 2 && len(token) >= 50 && len(token)-bytes.LastIndexByte(token, '.') > 16 {
		f.add(start, end, rule{kind: knownToken})
	}
}

// authorization masks what follows the scheme in an Authorization header.
func (f *tokenFinder) authorization(scheme, start int) {
	end := f.tokenRun(start, base64Any)
	value := f.text[start:end]
	if len(value) < 8 || isPlaceholder(value) {
		return
	}
	inHeader := bytes.Contains(f.text[max(scheme-24, 0):scheme], []byte("uthorization"))
	isBearer := f.text[scheme+1]|0x20 == 'e'
	if inHeader && (looksLikePassword(value) || isRandom(value)) || isBearer && len(value) >= 16 && isRandom(value) {
		f.add(start, end, rule{kind: knownToken, strength: vague})
	}
}

var withinAuthority = allBut(" \t\r\n/\"<>`\\")

// urlPassword masks the password in scheme://user:password@host.
func (f *tokenFinder) urlPassword(_, start int) {
	authority := f.text[start:f.skip(start, withinAuthority, 512)]
	at := bytes.LastIndexByte(authority, '@')
	if at < 0 {
		f.slashedPassword(start, authority)
		return
	}
	user, password, ok := bytes.Cut(authority[:at], []byte(":"))
	if !ok && len(user) >= 20 && isRandom(user) && !isPlaceholder(user) {
		f.add(start, start+at, rule{kind: urlPassword, strength: vague})
	}
	// In http://host:80?to=a@b and http://[::1]?a@b, the colon starts no password.
	afterPort := bytes.TrimLeft(password, digitBytes)
	isPort := len(afterPort) > 0 && len(afterPort) < len(password) && afterPort[0] == '?' && bytes.Contains(afterPort, []byte("="))
	if ok && !isPort && !bytes.ContainsAny(user, "?#[,") && !isPlaceholder(password) {
		f.add(start+len(user)+1, start+at, rule{kind: urlPassword})
	}
}

var withinURL = allBut(" \t\r\n\"'<>`\\@?")

// slashedPassword masks a password with a slash in it, which seems to end the authority.
// What follows the colon is then no port.
func (f *tokenFinder) slashedPassword(start int, authority []byte) {
	user, port, _ := bytes.Cut(authority, []byte(":"))
	if !nameByte.all(user) || !alnum.all(bytes.ReplaceAll(port, []byte("+"), nil)) || digit.all(port) || bytes.EqualFold(port, []byte("port")) {
		return
	}
	from := start + len(user) + 1
	if end := f.skip(from, withinURL, 128); f.at(end) == '@' && f.at(end-1) != '/' && looksLikePassword(f.text[from:end]) {
		f.add(from, end, rule{kind: urlPassword})
	}
}
