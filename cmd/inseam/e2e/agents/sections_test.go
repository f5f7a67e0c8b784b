package agents

import (
	"fmt"
	"strings"
	"testing"
)

func TestASectionOfAWebPageGoesOnAfterANote(t *testing.T) {
	t.Parallel()
	_, agent, _ := served(t, files{"config.html": `<html><body><h2>Replication</h2><h3>Senders</h3><p>Set these first.</p>
		<div class="note"><h3 class="title">Note</h3><p>Restart afterwards.</p></div><p>The timeout is a minute.</p>
		<h3>Standbys</h3><p>They follow.</p></body></html>`})
	text := agent.Must("read", args{"address": at("config.html"), "section": "Senders"}).Get("text")
	if !strings.HasSuffix(strings.TrimSpace(text), "The timeout is a minute.") {
		t.Errorf("the section is %q", text)
	}
	if section := agent.Must("search", args{"q": "timeout"}).Get("hits.0.meta.section"); !strings.HasSuffix(section, "Senders") {
		t.Errorf("the hit is in %q", section)
	}
}

func TestASnippetStaysInItsSection(t *testing.T) {
	t.Parallel()
	content := files{}
	for name, heading := range map[string]string{"vm.rst": "%s\n==========", "vm.md": "%s\n----------", "vm.adoc": "== %s", "vm.org": "** %s"} {
		for _, section := range [][2]string{{"stats", "It is off."}, {"swappiness", "The default is 60."}, {"reserve", "It is 3 percent."}} {
			content[name] += fmt.Sprintf(heading+"\n\n%s\n\n", section[0], section[1])
		}
	}
	_, agent, _ := served(t, content)
	for name := range content {
		snippet := agent.Must("search", args{"q": "swappiness default", "path": name}).Get("hits.0.snippet")
		if !strings.HasSuffix(snippet, "The default is 60.") || strings.Contains(snippet, "It is off") {
			t.Errorf("%s gives %q", name, snippet)
		}
	}
}

func TestAFurtherPassageIsMoreThanAHeading(t *testing.T) {
	t.Parallel()
	section := "swappiness\n----------\n\nThis overrides the global swappiness of a group. " + strings.Repeat("It goes on about other things. ", 30)
	_, agent, _ := served(t, files{"title.rst": section, "section.rst": "Memory\n======\n\n" + section})
	for name, heading := range map[string]string{"title.rst": "", "section.rst": "swappiness"} {
		found := agent.Must("search", args{"q": "global swappiness group", "path": name})
		expect(t, found, "hits.0.address", at(name), "hits.0.meta.section", heading, "hits.0.passages", "")
	}
}

func TestAQuestionAboutAFunctionShowsItsComment(t *testing.T) {
	t.Parallel()
	const function = "// SniffType considers at most\n// the first 512 of them.\nfunc SniffType(data []byte) string {\n\treturn table[data[0]]\n}"
	_, agent, _ := served(t, files{"sniff.go": "package sniff\n\n" + function + "\n"})
	expect(t, agent.Must("search", args{"q": "how much does SniffType look at"}), "hits.0.snippet", function, "hits.0.meta.section", "SniffType")
}

func TestAWordIsFoundWhereverAPassageEnds(t *testing.T) {
	t.Parallel()
	var divided, escaped strings.Builder
	var dividedWords, escapedWords []string
	for n := range 120 {
		name := string([]rune{'a' + rune(n/26), 'a' + rune(n%26)})
		// Two lines in three end within a word.
		fmt.Fprintf(&divided, "%[2]s qu%[1]s-\r\n%[1]sox %[2]s zy%[1]s-\n  %[1]sum\n", name, strings.Repeat("some words ", 5))
		dividedWords = append(dividedWords, "qu"+name+name+"ox", "zy"+name+name+"um")
	}
	for r := '一'; r < '一'+4000; r += 50 {
		var phrase []rune
		for next := r; next < r+50; next++ {
			fmt.Fprintf(&escaped, `\u%04x`, next)
			phrase = append(phrase, next)
		}
		escapedWords = append(escapedWords, string(phrase))
	}
	_, agent, _ := served(t, files{"divided.txt": divided.String(), "escaped.json": `{"text":"` + escaped.String() + `"}`})
	for name, words := range map[string][]string{"divided.txt": dividedWords, "escaped.json": escapedWords} {
		for _, word := range words {
			if agent.Must("search", args{"q": `"` + word + `"`}).Get("hits.0.address") != at(name) {
				t.Errorf("%s is not found in %s", word, name)
			}
		}
	}
}
