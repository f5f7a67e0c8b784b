package fuse

import "testing"

func TestExactThingsHaveNoMeaning(t *testing.T) {
	for q, want := range map[string]bool{
		"flush_write_buffer": false, "writeBuffer": false, "ADR-0071": false, "lib/l10n.ts": false, "ada@example.org": false,
		"std::vector": false, "0x80070005": false, "E1102": false, "404": false, "2026-03-01": false, "what is ZQX_81734?": false,
		`"blue whale"`: false, `"blue whale" OR "grey seal"`: false, "migrat*": false, "to be or not to be": false,
		"pets": true, "well-known trade-offs": true, "COVID-19": true, "and/or clauses": true, `whales "in the sea"`: true,
		"why does read_page fail": true, "可以养宠物吗": true, "2008年谁赢了NFL比赛": true, "Kündigungsfrist": true,
	} {
		if got := Parse(q).HasMeaning(); got != want {
			t.Errorf("%s has meaning: %v", q, got)
		}
	}
}

func TestOtherLanguagesAreToldFromEnglish(t *testing.T) {
	for text, want := range map[string]bool{
		"why did the process die": false, "the café on Mill Lane is closed": false, "usb serial driver": false,
		"for (i = 0; i < len; i++) { sum += data[i]; }": false,
		"Wann endet der Vertrag":                        true, "où est la gare": true, "kiedy kończy się umowa": true,
		"когда заканчивается договор": true, "合同什么时候到期": true,
	} {
		if got := isForeign([]byte(text)); got != want {
			t.Errorf("%s is foreign: %v", text, got)
		}
	}
}
