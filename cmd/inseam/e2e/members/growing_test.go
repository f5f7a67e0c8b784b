package members

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

// changedBy returns the paths that change during do.
func (s *scene) changedBy(do func()) map[string]bool {
	cursor := ""
	for more := true; more; {
		page := s.Must("changes", args{"since": cursor, "limit": 1000})
		cursor, more = page.Get("next"), page.Get("more") == "true"
	}
	do()
	changed := map[string]bool{}
	for _, address := range s.Must("changes", args{"since": cursor}).Strings("changes.*.address") {
		changed[paths([]string{address})] = true
	}
	return changed
}

func TestEachMailOfAnMboxIsADocument(t *testing.T) {
	first, second := message(3, "Lease", "It ends in June.\n>From then on it is monthly."), message(9, "Rent", "It rises.")
	deleted := strings.Replace(message(5, "Gone", "regretted"), "Subject:", "X-Mozilla-Status: 0009\nSubject:", 1)
	s := newScene(t, files{"Inbox": first + deleted + second, "saved.eml": first})
	s.finds("regretted")
	rent := paths(s.Search("rises"))
	inseamtest.Expect(t, s.get(rent), "record.title", "Rent", "record.modified", "2024-03-09T09:30:00Z", "record.mime", "message/rfc822")
	inseamtest.Expect(t, s.Must("search", args{"q": "from:landlord rent"}), "hits.*.meta.modified", "2024-03-09T09:30:00Z")
	if text := s.read("saved.eml"); !strings.Contains(text, "ends in June") {
		t.Errorf("a saved message reads %q", text)
	}
	inseamtest.Expect(t, s.Must("read", args{"address": "notes/" + rent, "raw": true}), "source", "host")

	changed := s.changedBy(func() { s.save("Inbox", first+deleted+second+message(12, "Keys", "Collect them.")) })
	if keys := paths(s.Search("collect")); len(changed) != 2 || !changed[keys] || !changed["Inbox"] {
		t.Errorf("an append changes %v", changed)
	}
	s.save("Inbox", strings.Replace(second, "Subject:", "Status: RO\nSubject:", 1))
	s.lists("Inbox", "Inbox", rent)
}

func TestAKillWhileMembersAreReadLosesNone(t *testing.T) {
	const count = 1500
	var box strings.Builder
	for i := range count {
		box.WriteString(message(1+i%28, fmt.Sprint("Number ", i), "text"))
	}
	s := newScene(t, nil)
	inseamtest.WriteFile(t, s.dir+"/in.mbox", box.String())
	inseamtest.Eventually(t, "a member is stored", func() bool {
		return s.Must("list", args{"prefix": "notes/in.mbox!/", "limit": 1}).Get("entries.*.id") != ""
	})
	s.server.Kill()
	s.server.Restart()
	s.sync()
	listed := s.Must("read", args{"address": "notes/in.mbox"})
	if !strings.HasPrefix(listed.Get("note"), fmt.Sprint(count, " members")) || len(listed.Text) > 5500 {
		t.Errorf("it lists %d bytes: %s", len(listed.Text), listed.Get("note"))
	}
	next := s.Must("read", args{"address": "notes/in.mbox", "offset": must(strconv.Atoi(listed.Get("next")))})
	if next.Get("text") == "" || strings.Contains(listed.Get("text"), strings.SplitAfter(next.Get("text"), "\n")[0]) {
		t.Errorf("the second page is %s", next.Text)
	}
	s.server.Site.Must("verify")
}
