package imap

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/emersion/go-imap/v2"

	"inseam/hostsync/remote"
	"inseam/hostsync/sourcetest"
	"inseam/storage/model"
)

func TestOnlyASearchProvesThatAMessageIsGone(t *testing.T) {
	const described = "* 1 FETCH (UID 3 RFC822.SIZE 5)\r\n"
	for name, c := range map[string]struct {
		answers map[string]string
		want    error
	}{
		"the UID after the body": {map[string]string{"UID FETCH 3 (UID BODY": "* 1 FETCH (BODY[] {5}\r\nhello UID 3)\r\n", "UID FETCH 3 (UID INT": described, "UID FETCH 3 (UID RFC": described, "FETCH 1": "* 1 FETCH (BODY[] {5}\r\nhello UID 3)\r\n"}, nil},
		"another's body":         {map[string]string{"UID FETCH 3": described, "FETCH 1": "* 1 FETCH (BODY[] {5}\r\nother UID 4)\r\n"}, model.Forbidden},
		"a body of NIL":          {map[string]string{"UID FETCH 3": described, "FETCH 1": "* 1 FETCH (UID 3 BODY[] NIL)\r\n"}, model.Forbidden},
		"OK and nothing else":    {map[string]string{"UID SEARCH": "* SEARCH 3\r\n"}, model.Forbidden},
		"no such message":        {map[string]string{"UID SEARCH": "* SEARCH\r\n"}, model.NotFound},
	} {
		c.answers["EXAMINE"] = "* 1 EXISTS\r\n* OK [UIDVALIDITY 7] ok\r\n"
		body, err := scripted(t, "IMAP4rev1", c.answers).read("INBOX/7-3.eml")
		if !errors.Is(err, c.want) || err == nil && string(body) != "hello" {
			t.Errorf("%s: %q (%v), want %v", name, body, err, c.want)
		}
	}
}

func TestGmailsLimitsAreNoRefusedPassword(t *testing.T) {
	for text, cause := range map[string]string{
		"Too many simultaneous connections. (Failure)":            "too many connections",
		"Account exceeded command or bandwidth limits. (Failure)": "limit on downloads",
	} {
		err := new(account).explainSignIn(&imap.Error{Type: imap.StatusResponseTypeNo, Code: imap.ResponseCodeAlert, Text: text}, "hunter2")
		if !errors.Is(err, model.Unavailable) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gives %v", text, err)
		}
	}
}

// The times are those of the bubble's clock.
func TestNoDayPassesTheBudgetEvenWithRestarts(t *testing.T) {
	file := filepath.Join(t.TempDir(), "budget")
	synctest.Test(t, func(t *testing.T) {
		const size, perDay = 20e6, int(gmailDaily / 20e6)
		var times []time.Time
		for range 3 * perDay {
			b := loadBudget(file)
			sourcetest.Must(t, b.await(remote.Background(t.Context())))
			sourcetest.Must(t, b.spend(size, gmailDaily))
			times = append(times, time.Now())
		}
		for i := perDay + 1; i < len(times); i++ {
			if took := times[i].Sub(times[i-perDay-1]); took < day {
				t.Fatalf("a day's budget went in %v", took)
			}
		}
		if !times[perDay/2].Equal(times[0]) || times[len(times)-1].Sub(times[0]) > 5*day {
			t.Errorf("the downloads were at %v", times)
		}
		if err := loadBudget(file).await(t.Context()); err == nil || !strings.Contains(err.Error(), "daily limit") {
			t.Errorf("an agent's call gives %v", err)
		}
	})
}
