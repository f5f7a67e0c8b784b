package analysis

import (
	"strings"
	"testing"
)

func TestTheFormsOfAWordHaveOneStem(t *testing.T) {
	forms := map[string][]string{
		"de": {"Fähre Faehre Fähren", "Häuser Haeuser Haus"},
		"hu": {"ház házak házban házról", "számla számlák számlát számlában"},
		"ro": {"contract contractul contractele contractului", "factură facturile facturii"},
		"tr": {"kitap kitaplar kitapları kitaplarından", "sözleşme sözleşmeler sözleşmeleri", "ürünler ürünleri ürünlerde"},
		"ga": {"bád mbád bhád"},
		"pl": {"umowa umowy umowę umową umowami umowie", "faktura faktury fakturami fakturę fakturze", "warunek warunki warunków", "płatność płatności płatnościami", "podpisać podpisali podpisał podpisała", "budowa budowy budowie", "nowy nowego nowych", "książka książki książkami"},
		"hr": {"ugovor ugovora ugovorom ugovorima", "knjiga knjige knjigama"},
		"en": {"किताब किताबें किताबों", "புத்தகம் புத்தகங்கள் புத்தகங்களை", "договор договоры"},
	}
	for l, s := range stemmers {
		for _, words := range forms[s.code] {
			stems := map[string]string{}
			for word := range strings.FieldsSeq(words) {
				stems[Stem(string(AppendFolded(nil, []byte(word))), Language(l))] = word
			}
			if len(stems) != 1 {
				t.Errorf("%s: %v", s.code, stems)
			}
		}
	}
}

func TestOnlyWordsThatTheEnglishStemmerLeavesAloneSkipIt(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyz"
	for _, start := range []string{"a", "sk", "hop", "relat", "relatio", "relation", "communi", "adjustme", "hopef", "analo", "controll", "say", "yy"} {
		for i := range 26 * 26 * 27 {
			word := start + letters[i%26:][:1] + letters[i/26%26:][:1] + letters[i/26/26:min(i/26/26+1, 26)]
			if !mayHaveEnglishEnding(word) && stemmers[English].stem(word) != word {
				t.Fatalf("%s has the stem %s", word, stemmers[English].stem(word))
			}
		}
	}
}
