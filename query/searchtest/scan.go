package searchtest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"inseam/query"
)

// Each of the first words is its own stem, and folds to itself.
var (
	vocabulary = strings.Fields("oak elm fir ash yew pink gold teal cyan moss fern kelp Moss getKelp x2 Ångström naïve ΣΟΦΟΣ й 天気 予報 が")
	separators = []string{" ", " ", " ", "\n", "\r\n", "_", "-", ".", ", ", "::", "", "—"}
)

const plainWords = 12

// corpus is a world's files as plain strings, which it searches by brute force.
type corpus struct {
	*World
	t      *testing.T
	random *rand.Rand
	files  map[string]string
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func agreesWithAScan(t *testing.T, w *World) {
	m := &corpus{World: w, t: t, random: rand.New(rand.NewPCG(6, 7)), files: map[string]string{}} //nolint:gosec // seeded on purpose
	for round := range 24 {
		m.change(round)
		if round%8 == 7 {
			w.Stop()
			w.Start()
		}
		for range 8 {
			m.checkGrep()
			m.checkSearch()
		}
	}
	w.WantVerified()
}

func (m *corpus) change(round int) {
	var files []File
	for i := range 1 + m.random.IntN(8) {
		path := fmt.Sprintf("d%d/%d", m.random.IntN(3), m.random.IntN(20))
		if m.random.IntN(4) == 0 {
			m.Commit(files...)
			m.Delete("a", path)
			delete(m.files, path)
			files = nil
			continue
		}
		var text strings.Builder
		fmt.Fprintf(&text, "%d %d ", round, i) // so that no two are copies
		for range pick(m.random, []int{1, 3, 8, 8, 30, 60}) {
			text.WriteString(pick(m.random, vocabulary) + pick(m.random, separators))
			if m.random.IntN(40) == 0 {
				// Enough to put what follows into another block.
				text.WriteString(" " + strings.Repeat(pick(m.random, []string{"zz ", "zz\n"}), 2500+m.random.IntN(4000)))
			}
		}
		m.files[path], files = text.String(), append(files, File{Path: path, Text: text.String()})
	}
	m.Put(files...)
}

// excerpt returns a few characters from within some line.
func (m *corpus) excerpt() string {
	all := []string{pick(m.random, vocabulary)}
	for _, text := range m.files {
		all = append(all, strings.ReplaceAll(strings.ReplaceAll(text, "zz\n", ""), "zz zz zz ", ""))
	}
	slices.Sort(all)
	line := []rune(pick(m.random, strings.FieldsFunc(pick(m.random, all), func(r rune) bool { return r == '\n' || r == '\r' })))
	start := m.random.IntN(len(line))
	return regexp.QuoteMeta(string(line[start:min(len(line), start+1+m.random.IntN(16))]))
}

func (m *corpus) checkGrep() {
	form := pick(m.random, []string{"%s%.0s", "%s%.0s", "%s|%s", "%s.*%s", "(%s)?%s$", `\b(?:%s)+(%s)*`, "(?i:%s)%.0s"})
	request := query.GrepRequest{Pattern: fmt.Sprintf(form, m.excerpt(), m.excerpt()), IgnoreCase: m.random.IntN(3) == 0, Limit: pick(m.random, []int{7, 1000})}
	expression := request.Pattern
	if request.IgnoreCase {
		expression = "(?i)" + expression
	}
	re := regexp.MustCompile(expression)
	padding := re.MatchString("zz")
	if padding {
		request.Limit = query.MaxGrepLimit
	}
	var got, want []string
	for path, text := range m.files {
		for i, line := range slices.Collect(strings.Lines(text)) {
			if line == "zz\n" && padding || line != "zz\n" && re.MatchString(strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")) {
				want = append(want, fmt.Sprint(path, ":", i+1))
			}
		}
	}
	for _, match := range m.Grep(m.Access(), request) {
		got = append(got, fmt.Sprint(match.Record.Path, ":", match.Line))
	}
	wantSet(m.t, fmt.Sprintf("grep %+v", request), got, want...)
}

var (
	unspaced = regexp.MustCompile(`[\p{Han}\p{Hiragana}]+`)
	gaps     = regexp.MustCompile(`[^\pL\pN]+`)
	humps    = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)
	unpad    = strings.NewReplacer(strings.Repeat("zz ", 50), "zz ", strings.Repeat("zz\n", 50), "zz ")
)

func (m *corpus) checkSearch() {
	word := func() string { return pick(m.random, vocabulary[:plainWords-3]) }
	phrase, excluded := word()+" "+word(), word()
	if m.random.IntN(2) == 0 {
		phrase = word()
	}
	request := query.SearchRequest{Q: `"` + phrase + `" ` + word(), TopK: query.MaxTopK, Path: pick(m.random, []string{"", "d1/*"})}
	if m.random.IntN(3) == 0 {
		request.Exclude = excluded
	}
	var want []string
	for path, text := range m.files {
		spaced := " " + gaps.ReplaceAllString(unspaced.ReplaceAllString(unpad.Replace(text), " 字 "), " ") + " "
		parts := humps.ReplaceAllString(spaced, "$1 $2")
		if strings.Contains(spaced, " "+phrase+" ") && strings.HasPrefix(path, strings.TrimSuffix(request.Path, "*")) &&
			(request.Exclude == "" || !strings.Contains(parts, " "+excluded+" ")) {
			want = append(want, path)
		}
	}
	all := m.Search(request)
	wantSet(m.t, fmt.Sprintf("search %+v", request), Paths(all), want...)
	if len(all.Hits) == 0 {
		return
	}
	for i, hit := range all.Hits {
		lines := strings.SplitAfter(m.files[hit.Record.Path], "\n")
		at := strings.Index(strings.Join(lines[hit.Line-1:], ""), hit.Snippet)
		if at < 0 || at >= len(lines[hit.Line-1]) || len(hit.Marks) == 0 || i > 0 && hit.Score > all.Hits[i-1].Score {
			m.t.Errorf("search %+v: hit %d is out of order, unmarked or not at its line: %+v", request, i, hit)
		}
	}
	request.Offset, request.TopK = m.random.IntN(len(all.Hits)), 1+m.random.IntN(12)
	if page := Paths(m.Search(request)); !slices.Equal(page, Paths(all)[request.Offset:min(request.Offset+request.TopK, len(all.Hits))]) {
		m.t.Errorf("search %+v gave %q, which is no page of %q", request, page, Paths(all))
	}
}
