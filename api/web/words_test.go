package web

import (
	"testing"
	"time"
)

func TestMessagesForAgentsArePutIntoPeoplesWords(t *testing.T) {
	w := wording{must(time.LoadLocation("Asia/Tokyo")), func(word string) bool { return word == "notes" }}
	for message, want := range (texts{
		"a.md has changed; its etag is now 0123456789abcdef0123; read it again before changing it":             "a.md has changed.",
		"there is no document at inseam://home/notes/a.md; find its address with `search` or `list`":           "There is no document at notes/a.md.",
		"inseam://home/notes/a.md has no version \"0123456789abcdef0123\"; `get` lists those that are kept":    "notes/a.md has no version.",
		"a.md has no earlier version with the etag \"abc\"; get lists those of the last 30 days":               "a.md has no earlier version.",
		"a.md does not exist, so it has no etag; leave ifMatch out to create it":                               "a.md does not exist.",
		"30 documents have vanished from the host, and are kept until a person runs `inseam host confirm old`": "30 documents have vanished from the host.",
		"a disk was mounted here, and is not now; if that is meant, run `inseam host confirm`":                 "A disk was mounted here, and is not now.",
		"offline since 2026-03-01T20:30:00Z: the folder is missing":                                            "Offline since 2 Mar 2026, 05:30 JST: the folder is missing.",
		"the device shares this folder read-only; run `inseam link` there with --writable":                     "The device shares this folder read-only; run inseam link there with --writable.",
		"notes is read-only": "notes is read-only.",
	}) {
		if got := w.Say(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
