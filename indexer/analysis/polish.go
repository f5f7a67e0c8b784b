package analysis

import "strings"

// Bleve's Polish stemmer needs the accents that folding has taken, and gives the
// forms of most words several stems without them. So endings are cut here.

// polishEndings has those of nouns, adjectives and verbs, folded, the longest first.
var polishEndings = strings.Fields(`
	owalismy owaliscie alismy ilismy ylismy owalem owalam owanie owania owaniu ujecie
	owali owaly owala owalo ujemy ujesz iach iami iego iemu owac owal owie alem alam ilem ilam
	ach ala ali alo aly ami ego emu ich iej iem imi iom iow owi uja uje ych ymi
	ac al ej em ia ie ii im io iu om ow ym a e i o u y`)

// polishAlternations undoes what endings do to the sounds before them, as in
// warunek and warunki, or faktura and fakturze.
var polishAlternations = [][2]string{{"rz", "r"}, {"ek", "k"}, {"iec", "c"}, {"ow", ""}}

func polish(word string) string {
	const shortest = 3
	for _, ending := range polishEndings {
		if stem, ok := strings.CutSuffix(word, ending); ok && len(stem) >= shortest {
			word = stem
			break
		}
	}
	for _, pair := range polishAlternations {
		if stem, ok := strings.CutSuffix(word, pair[0]); ok && len(stem) >= shortest {
			return stem + pair[1]
		}
	}
	return word
}
