package title

import "strings"

// Markdown returns the title of the front matter, or else a top-level heading
// that opens the text. Only comments, tags and pictures may come before it.
func Markdown(text []byte) string {
	title, body := frontMatter(head(text))
	if title != "" {
		return title
	}
	for body != "" {
		var line string
		line, body, _ = strings.Cut(body, "\n")
		below, _, _ := strings.Cut(body, "\n")
		words, below := strings.TrimSpace(line), strings.TrimSpace(below)
		switch {
		case words == "":
		case strings.HasPrefix(words, "<!--"):
			_, body, _ = strings.Cut(words+"\n"+body, "-->")
		case words[0] == '<', strings.HasPrefix(words, "!["), strings.HasPrefix(words, "[!["):
		case strings.HasPrefix(line, "    "), line[0] == '\t':
			return ""
		case strings.HasPrefix(words, "# "), strings.HasPrefix(words, "#\t"):
			if open := strings.TrimRight(words, "#"); strings.HasSuffix(open, " ") {
				return open[1:]
			}
			return words[1:]
		case len(below) > 1 && strings.Trim(below, "=") == "":
			return words
		default:
			return ""
		}
	}
	return ""
}

// frontMatter splits off a YAML or TOML header, and returns its title.
func frontMatter(text string) (title, body string) {
	first, _, _ := strings.Cut(text, "\n")
	if first = strings.TrimRight(first, " \t"); first != "---" && first != "+++" {
		return "", text
	}
	header, body, ok := strings.Cut(text[3:], "\n"+text[:3])
	if !ok {
		return "", text
	}
	for line := range strings.Lines(header) {
		i := strings.IndexAny(line, ":=")
		if i < 0 || !strings.EqualFold(strings.TrimRight(line[:i], " "), "title") {
			continue
		}
		title = strings.TrimSpace(line[i+1:])
		if n := len(title); n > 1 && title[0] == title[n-1] && (title[0] == '"' || title[0] == '\'') {
			return strings.NewReplacer(`\"`, `"`, "''", "'").Replace(title[1 : n-1]), body
		}
		if strings.Trim(title, "|>-+") != "" {
			return title, body
		}
	}
	return "", body
}
