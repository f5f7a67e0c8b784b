package web

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// agent is our name in robots.txt.
const agent = "inseam"

// maxRobots is how much of robots.txt is read, as RFC 9309 asks.
const maxRobots = 500 << 10

// robots is what a robots.txt asks of us. The zero value allows all.
type robots struct {
	Rules    []robotRule
	Delay    time.Duration
	Sitemaps []string
}

type robotRule struct {
	Pattern string
	Allow   bool
}

// parseRobots keeps the groups that name us, or else those for all crawlers.
func parseRobots(text string) robots {
	var ours, anyones robots
	var sitemaps []string
	var named, forUs, forAnyone, inRules bool
	for _, line := range strings.FieldsFunc(strings.TrimPrefix(text, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line, _, _ = strings.Cut(line, "#")
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.ToLower(strings.TrimSpace(key)), strings.TrimSpace(value)
		switch key {
		case "sitemap":
			sitemaps = append(sitemaps, value)
		case "user-agent":
			if inRules {
				forUs, forAnyone, inRules = false, false, false
			}
			product, _, _ := strings.Cut(value, "/")
			forUs, forAnyone = forUs || strings.EqualFold(product, agent), forAnyone || value == "*"
			named = named || forUs
		case "allow", "disallow", "crawl-delay":
			inRules = true
			if forUs {
				ours.add(key, value)
			} else if forAnyone {
				anyones.add(key, value)
			}
		}
	}
	if !named {
		ours = anyones
	}
	ours.Sitemaps = sitemaps
	return ours
}

func (r *robots) add(key, value string) {
	if key != "crawl-delay" {
		if value != "" {
			r.Rules = append(r.Rules, robotRule{unescapeLoosely(value), key == "allow"})
		}
	} else if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		r.Delay = time.Duration(min(seconds, 3600) * float64(time.Second))
	}
}

// allows judges a path with its query. The longest rule that matches decides, and
// of two such the one that allows.
func (r robots) allows(target string) bool {
	target = unescapeLoosely(target)
	allowed, longest := true, -1
	for _, rule := range r.Rules {
		if n := len(rule.Pattern); (n > longest || n == longest && rule.Allow) && matches(rule.Pattern, target) {
			allowed, longest = rule.Allow, n
		}
	}
	return allowed
}

// matches reports whether target starts as the pattern says, in which * is any
// text and a last $ the end.
func matches(pattern, target string) bool {
	pattern, anchored := strings.CutSuffix(pattern, "$")
	first, rest, wild := strings.Cut(pattern, "*")
	target, found := strings.CutPrefix(target, first)
	for found && wild {
		first, rest, wild = strings.Cut(rest, "*")
		if anchored && !wild {
			return strings.HasSuffix(target, first)
		}
		_, target, found = strings.Cut(target, first)
	}
	return found && (!anchored || target == "")
}

var escape = regexp.MustCompile(`%[0-9a-fA-F]{2}`)

// unescapeLoosely decodes each escape but those of characters that mean something in a rule.
func unescapeLoosely(text string) string {
	return escape.ReplaceAllStringFunc(text, func(code string) string {
		b, _ := strconv.ParseUint(code[1:], 16, 8) // The pattern allows nothing else.
		if strings.IndexByte("/?*$%", byte(b)) >= 0 {
			return strings.ToUpper(code)
		}
		return string([]byte{byte(b)})
	})
}
