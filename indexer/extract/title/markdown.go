package title

import "strings"

// Markdown returns the title of the front matter, or else the first heading.
func Markdown(text []byte) string {
	title, body := frontMatter(head(text))
	if title != "" {
		return title
	}
	var fence, previous string
	for line := range strings.Lines(body) {
		indented := strings.HasPrefix(line, "    ") || strings.HasPrefix(line, "\t")
		line = strings.TrimSpace(line)
		switch rest := strings.TrimLeft(line, "#"); {
		case fence != "":
			if strings.HasPrefix(line, fence) {
				fence = ""
			}
			line = ""
		case indented:
			line = ""
		case strings.HasPrefix(line, "```"), strings.HasPrefix(line, "~~~"):
			fence, line = line[:3], ""
		case rest != line && (strings.HasPrefix(rest, " ") || strings.HasPrefix(rest, "\t")):
			if open := strings.TrimRight(rest, "#"); strings.HasSuffix(open, " ") {
				return open
			}
			return rest
		case previous != "" && len(line) > 1 && (strings.Trim(line, "=") == "" || strings.Trim(line, "-") == ""):
			return previous
		}
		previous = line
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
