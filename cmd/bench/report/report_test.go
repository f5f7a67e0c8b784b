package report

import (
	"encoding/xml"
	"reflect"
	"strings"
	"testing"
)

func sectionOf(line Line, samples ...Sample) *Section {
	s := &Section{Part: "part", Title: "Title"}
	for _, sample := range samples {
		s.Add(line, sample)
	}
	return s
}

func TestVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		unit           Unit
		target         Target
		samples        []Sample
		ratio, verdict string
	}{
		"the best peer counts": {Seconds, Target{Better: 2},
			[]Sample{{Subject, 1, 2}, {"a", 1, 10}, {"b", 1, 3}}, "1.50× better", Missed},
		"a ratio stays within its run": {Seconds, Target{Better: 2},
			[]Sample{{Subject, 1, 1}, {"a", 1, 2}, {Subject, 2, 10}, {"a", 2, 40}, {Subject, 3, 100}}, "3× better (2–4)", Met},
		"more of a rate is better": {PerSecond, Target{Better: 10},
			[]Sample{{Subject, 1, 1000}, {"a", 1, 50}, {"b", 1, 100}}, "10× better", Met},
		"each peer has its own target": {Seconds, Target{Each: map[string]float64{"a": 10, "b": 2, "absent": 5}},
			[]Sample{{Subject, 1, 1}, {"a", 1, 10}, {"b", 1, 3}, {"c", 1, 1}}, "10× a, 3× b", Met},
		"one peer is too close": {Seconds, Target{Each: map[string]float64{"a": 10, "b": 2}},
			[]Sample{{Subject, 1, 1}, {"a", 1, 9}, {"b", 1, 3}}, "9× a, 3× b", Missed},
		"within":             {Seconds, Target{Within: 2}, []Sample{{Subject, 1, 4}, {"a", 1, 2}}, "2× worse", Met},
		"not within":         {Seconds, Target{Within: 2}, []Sample{{Subject, 1, 8}, {"a", 1, 2}}, "4× worse", Missed},
		"no peer, no answer": {Seconds, Target{Better: 2}, []Sample{{Subject, 1, 1}}, "", ""},
		"only a peer":        {Seconds, Target{Bound: 2}, []Sample{{"a", 1, 1}}, "", ""},
		"over a ceiling":     {Megabytes, Target{Bound: 100}, []Sample{{Subject, 1, 101}}, "", Missed},
		"zero is in bounds":  {Percent, Target{Bound: 1}, []Sample{{Subject, 1, 0}}, "", Met},
		"under a floor":      {Score, Target{Bound: .601}, []Sample{{Subject, 1, .6}}, "", Missed},
	} {
		m := sectionOf(Line{"line", c.unit, c.target}, c.samples...).Measures[0]
		if m.ratioText() != c.ratio || m.Verdict != c.verdict {
			t.Errorf("%s: got %q and %q, want %q and %q", name, m.ratioText(), m.Verdict, c.ratio, c.verdict)
		}
	}
}

func TestSavedReportLoadsAgainAndAPartReplacesItself(t *testing.T) {
	line, dir := Line{"Sync", Seconds, Target{Better: 2}}, t.TempDir()
	saved := &Report{Machine: "machine"}
	saved.Put(sectionOf(line, Sample{Subject, 1, 9}))
	saved.Put(sectionOf(line, Sample{Subject, 1, 1.5}, Sample{"peer", 1, 6}))
	if err := saved.Save(dir); err != nil {
		t.Fatal(err)
	}
	loaded, err := Load(dir)
	if err != nil || !reflect.DeepEqual(loaded, saved) || len(loaded.Sections) != 1 {
		t.Fatalf("loaded %+v, %v", loaded, err)
	}
	if want := "| Sync    | 1.50 s | peer 6 s | 4× better     | 2× better | met    |"; !strings.Contains(loaded.Markdown(), want) {
		t.Errorf("no row %s in\n%s", want, loaded.Markdown())
	}
}

func TestChartIsXMLWithBarsToScale(t *testing.T) {
	r := Report{Sections: []*Section{sectionOf(Line{"a < b & c", Seconds, Target{Better: 10}}, Sample{"peer", 1, 5}, Sample{Subject, 1, 1})}}
	var svg struct {
		Texts []string `xml:"g>text"`
		Bars  []struct {
			Width int `xml:"width,attr"`
		} `xml:"g>g>rect"`
	}
	if err := xml.Unmarshal([]byte(r.Chart()), &svg); err != nil {
		t.Fatal(err)
	}
	if len(svg.Bars) != 2 || 5*svg.Bars[0].Width != svg.Bars[1].Width || svg.Texts[0] != "a < b & c" || !strings.HasSuffix(svg.Texts[1], Missed) {
		t.Errorf("chart: %+v", svg)
	}
}
