package searchtest

import (
	"encoding/base64"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"inseam/query"
)

func findsHoweverWritten(t *testing.T, w *World) {
	random := make([]byte, 30000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(random) // It never fails.
	picture := base64.StdEncoding.EncodeToString(random)
	var wrapped strings.Builder
	for line := range slices.Chunk([]byte(picture), 76) {
		wrapped.WriteString(string(line) + "\r\n")
	}
	chatter := strings.Repeat(`{"text": "see you soon"},`+"\n", 4000)
	w.Put(texts(
		"chat", chatter+`{"text": "Gr\u00fc\u00dfe aus K\u00f6ln\nbring two\n\tkayaks \ud83d\ude00 \u6771\u4eac\n2,750.50"},`+chatter,
		"nested", `{"payload": "{\"note\": \"cr\\u00e8me br\\u00fbl\\u00e9e\\nramekins\"}"}`,
		"windows", `copy it to C:\temp\reports today`,
		"log", chatter+"\x1b[1;31mfatal\x1b[0m: disk \x1b[4mquota\x1b[24m exceeded\n",
		"srt", "7\r\n00:01:01,000 --> 00:01:03,000\r\n<i>hoist the</i>\r\n\r\n8\r\n00:01:03,000 --> 00:01:05,000\r\nspinnaker now\r\n",
		"sbv", "0:00:01.000,0:00:03.500\r\nlower the\r\n\r\n0:00:03.500,0:00:05.000\r\ndinghy slowly\r\n",
		"ass", "[Events]\nDialogue: 0,0:00:01.00,0:00:03.00,Default,,0,0,0,,{\\i1}raise the{\\i0}\\Nanchor\n",
		"vtt", "WEBVTT\n\n9f1c-77ab/12-0\n00:03.000 --> 00:05.000\n<v Ann Lee>we will replace&nbsp;</v>\n\n9f1c-77ab/12-1\n00:05.000 --> 00:07.000\nboth boilers\n",
		"inline", "Larch decking ![](data:image/png;base64,"+picture+") needs oil", "wrapped", "Signed copy:\r\n"+wrapped.String(),
		"in-json", `{"png": "`+strings.NewReplacer("/", `\/`, "\r\n", `\n`).Replace(wrapped.String())+`"}`, "in-url", base64.URLEncoding.EncodeToString(random),
		"codes", `"`+strings.Repeat(`Ab\nCD\nEf\n`, 20)+`Qz", "`+strings.Repeat(`\u4FA1\u5BDF`, 30)+`"`, "syslog", "#033[32msyslogged#033[0m",
		"todo", "Haftpflichtversicherung kündigen",
		"amounts", "Totals: 1.234.567,89 EUR, CHF 12'900.–, 48\u202f200 zł and ₹5,40,000", "plain", "we paid 73125 into NL91ABNA0417164300 (call 2025550143)",
		"contacts", "GB29 NWBK 6016 1331 9268 19, tel. (030) 1234-5678 or 06.12.34.56.78",
		"divided", chatter+"under inter-\nnational maritime law, a well-\nstocked galley", "acronyms", "two PDFs and one API",
		"de", "Die Kraftfahrzeugsteuer und der Mietvertrag sind in dem Ordner für die Brücke", "names", "Ask Mr Mueller or Ms Schröder",
		"nl", "De zorgverzekering is niet voor het hele jaar en ook niet voor een kind",
		"sv", "Vi har en hemförsäkring och det är inte så att den är för dyr",
		"pl", "To jest lista, która nie jest zgodna z rachunkami za wodę", "he", "הלכנו לבית ובמשרד",
		"tr", "Bu kitaplar ve bir defter için çok daha fazla para var", "typo", "Philippa plays xylophone",
	)...)
	for _, c := range [][3]string{
		{"Köln", "chat", `K\u00f6ln`}, {"grüße", "chat", `Gr\u00fc\u00dfe`}, {"kayak", "chat", "kayaks"}, {"東京", "chat", `\u6771\u4eac`},
		{`"köln bring two kayaks"`, "chat", "bring"}, {"2750", "chat", "2,750"}, {`K\u00f6ln`, "chat", `K\u00f6ln`},
		{`"crème brûlée ramekins"`, "nested", "ramekins"}, {`"temp reports"`, "windows", "reports"},
		{"fatal", "log", "fatal"}, {`"disk quota exceeded"`, "log", "quota"},
		{`"hoist the spinnaker"`, "srt", "spinnaker"}, {`"replace both boilers"`, "vtt", "replace"}, {`"lower the dinghy"`, "sbv", "dinghy"},
		{`"raise the anchor"`, "ass", "anchor"},
		{"Qz", "codes", "Qz"}, {"syslogged", "syslog", "syslogged"}, {"Versicherung", "todo", "Haftpflichtversicherung"},
		{"larch", "inline", "Larch"}, {"oil", "inline", "oil"},
		{"1234567", "amounts", "1.234.567"}, {"12900", "amounts", "12'900"}, {"48200", "amounts", "48\u202f200"}, {"540000", "amounts", "5,40,000"},
		{"73,125", "plain", "73125"}, {"NL91 ABNA 0417 1643 00", "plain", "NL91ABNA0417164300"}, {"(202) 555-0143", "plain", "2025550143"},
		{"gb29nwbk60161331926819", "contacts", "GB29 NWBK 6016 1331 9268 19"}, {"030 12345678", "contacts", "030) 1234-5678"}, {"0612345678", "contacts", "06.12.34.56.78"},
		{"international", "divided", "inter-\nnational"}, {`"international maritime law"`, "divided", "maritime"}, {`"well-stocked galley"`, "divided", "galley"},
		{"pdf", "acronyms", "PDFs"}, {"APIs", "acronyms", "API"},
		{"Steuer", "de", "Kraftfahrzeugsteuer"}, {"Fahrzeuge", "de", "Kraftfahrzeugsteuer"}, {"Verträge", "de", "Mietvertrag"}, {"Bruecke", "de", "Brücke"},
		{"müller", "names", "Mueller"}, {"schroeder", "names", "Schröder"},
		{"verzekering", "nl", "zorgverzekering"}, {"försäkring", "sv", "hemförsäkring"},
		{"rachunek", "pl", "rachunkami"}, {"משרד", "he", "ובמשרד"}, {"הבית", "he", "לבית"}, {"kitap", "tr", "kitaplar"},
	} {
		q, path, marked := c[0], c[1], c[2]
		result := w.Search(query.SearchRequest{Q: q})
		if got := Paths(result); len(got) == 0 || got[0] != path || result.Unmatched != nil {
			t.Errorf("%q found %q with %v unmatched, want %q first", q, got, result.Unmatched, path)
		} else if hit := result.Hits[0]; !slices.ContainsFunc(hit.Marks, func(m query.Span) bool { return hit.Snippet[m.Start:m.End] == marked }) {
			t.Errorf("%q marks %v in %q, want %q", q, hit.Marks, hit.Snippet, marked)
		}
	}
	for _, q := range []string{"IRS", "AWS", "HR", "UK", "31m", `"kayaks bring"`} {
		wantSet(t, q, w.Find(q))
	}
	wantSet(t, "escapes in capitals", w.Find("\u5bdf\u4fa1"), "codes")
	for q, meant := range map[string]string{"zylophone": "xylophone", "hilippa": "philippa", "hpilippa": "philippa", "xxylophone": "xylophone"} {
		if result := w.Search(query.SearchRequest{Q: q}); len(result.Hits) != 1 || !slices.Equal(result.Unmatched, []query.Unmatched{{Word: q, DidYouMean: meant}}) {
			t.Errorf("%q found %q with %v unmatched", q, Paths(result), result.Unmatched)
		}
	}
	for pattern, path := range map[string]string{`K\u00f6ln`: "chat", "31mfatal": "log", "00:01:05,000": "srt", picture[20001:20030]: "inline"} {
		if matches := w.Grep(w.Access(), query.GrepRequest{Pattern: pattern, Literal: true}); len(matches) == 0 || matches[0].Record.Path != path {
			t.Errorf("grep for %q gives %v", pattern, matches)
		}
	}
}
