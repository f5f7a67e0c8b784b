package analysis

import "slices"

// Distance returns how many characters must be inserted, deleted, replaced or
// swapped with a neighbour to turn a into b, or limit+1 if that is over limit.
func Distance(a, b []rune, limit int) int {
	for len(a) > 0 && len(b) > 0 && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if len(a) == 0 || len(b) == 0 {
		return min(len(a)+len(b), limit+1)
	}
	if limit == 0 || max(len(a)-len(b), len(b)-len(a)) > limit {
		return limit + 1
	}
	rest := min(Distance(a[1:], b[1:], limit-1), Distance(a[1:], b, limit-1), Distance(a, b[1:], limit-1))
	if len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] {
		rest = min(rest, Distance(a[2:], b[2:], limit-1))
	}
	return rest + 1
}

// alphabets has the letters, as folded, of the scripts in which InitialEdits works.
var alphabets = [][2]rune{{'a', 'z'}, {'а', 'я'}, {'α', 'ω'}, {'א', 'ת'}, {'ا', 'ي'}}

// InitialEdits returns the spellings that differ from a folded word by one slip in
// its first letter. A short word has none, since most would be other words.
func InitialEdits(word string) (edits []string) {
	const shortest = 5
	runes := []rune(word)
	if len(runes) < shortest {
		return nil
	}
	rest := string(runes[1:])
	for _, alphabet := range alphabets {
		for r := alphabet[0]; r <= alphabet[1] && runes[0] >= alphabet[0] && runes[0] <= alphabet[1]; r++ {
			if r != runes[0] {
				edits = append(edits, string(r)+rest, string(r)+word)
			}
		}
	}
	if runes[0] != runes[1] {
		edits = append(edits, rest, string(runes[1])+string(runes[0])+string(runes[2:]))
	}
	slices.Sort(edits)
	return slices.Compact(edits)
}
