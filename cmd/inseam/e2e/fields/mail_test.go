package fields

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"inseam/cmd/inseam/inseamtest"
)

type (
	args  = inseamtest.Args
	files = map[string]string
)

var expect, at = inseamtest.Expect, inseamtest.At

// ask makes the one call that should answer a question, in under 5 KB.
func ask(t *testing.T, agent *inseamtest.Agent, in args) inseamtest.Result {
	t.Helper()
	r := agent.Must("search", in)
	if len(r.Text) >= 5000 {
		t.Errorf("%v gives %d bytes: %s", in, len(r.Text), r.Text)
	}
	return r
}

var padding = strings.Repeat("The heating was looked at on Tuesday, and all is in good order. ", 40)

func message(from, date, id, more, subject, body string) string {
	return fmt.Sprintf("From: %s\r\nTo: Me <me@example.org>\r\nDate: %s\r\nMessage-ID: <%s@example.org>\r\n%sSubject: %s\r\n\r\n%s\r\n", from, date, id, more, subject, body)
}

func mailbox() files {
	const landlord, me = "=?utf-8?Q?Ren=C3=A9_Holt?= <landlord@flats.example>", "Me <me@example.org>"
	const offer = "The lease runs another year, and the rent rises to 950 in May."
	apple := message(landlord, "Thu, 12 Mar 2024 08:00:00 -0800", "c", "In-Reply-To: <b@example.org>\r\n", "Re: Renewal", "Good.\r\n\r\n> > "+offer)
	box := files{
		"first.eml": message(landlord, "Tue, 10 Mar 2024 09:00:00 +0100", "a", "", "Renewal", offer+" "+padding),
		"Maildir/cur/1700000000.M1P1.host,S=100": "Return-Path: <me@example.org>\r\n" +
			message(me, "11 Mar 2024 10:00 +0000", "b", "References: <a@example.org>\r\n", "Re: Renewal", "Agreed.\r\n\r\n> "+offer),
		"apple.emlx": fmt.Sprintf("%d\n%s", len(apple), apple),
		"outlook.eml": message(me, "Fri, 13 Mar 2024 10:00:00 +0000", "d", "References: <a@example.org> <c@example.org>\r\n", "RE: Renewal",
			"Signed.\r\n\r\n________________________________\r\nFrom: René Holt\r\nSent: Tuesday, March 10, 2024\r\nTo: Me\r\nSubject: Renewal\r\n\r\n"+offer),
		"html.eml": message(me, "Sat, 14 Mar 2024 10:00:00 +0000", "e", "References: <a@example.org>\r\nContent-Type: text/html\r\n", "Re: Renewal",
			"<p>Posted.</p><blockquote type=cite><p>"+offer+"</p></blockquote>"),
		"old.eml": message(landlord, "Mon, 3 Mar 2023 09:00:00 +0100", "old", "Content-Type: multipart/mixed; boundary=x\r\n", "Your lease",
			"--x\r\n\r\nWelcome.\r\n--x\r\nContent-Disposition: attachment; filename=keys.txt\r\n\r\ntwo keys\r\n--x--"),
	}
	for day := 1; day <= 20; day++ {
		box[fmt.Sprintf("news/%d.eml", day)] = message("News <news@paper.example>", fmt.Sprintf("%d Apr 2024 06:00:00 +0000", day), fmt.Sprint("n", day), "", "Daily", padding)
	}
	return box
}

func TestQuestionsAboutMail(t *testing.T) {
	t.Parallel()
	server, agent, _ := inseamtest.Served(t, mailbox())

	lease := ask(t, agent, args{"q": "from:landlord lease", "modifiedAfter": "2024-03-01", "modifiedBefore": "2024-04-01"})
	expect(t, lease, "hits.*.address", at("first.eml", "apple.emlx"), "filters.*", "from:landlord",
		"hits.0.meta.from", "René Holt <landlord@flats.example>", "hits.0.meta.modified", "2024-03-10T08:00:00Z")
	if !strings.Contains(lease.Get("hits.0.snippet"), "950") {
		t.Errorf("the answer is not in %s", lease.Text)
	}
	for _, q := range []string{"rent rises", "rent", `"rises to 950"`, "renewal rent May"} {
		expect(t, ask(t, agent, args{"q": q}), "hits.0.address", at("first.eml"))
	}
	expect(t, ask(t, agent, args{"q": "type:mail", "sort": "newest", "topK": 5}),
		"hits.*.address", at("news/20.eml", "news/19.eml", "news/18.eml", "news/17.eml", "news/16.eml"))
	ask(t, agent, args{"q": "type:mail"})
	for _, thread := range lease.Strings("hits.*.meta.thread") {
		r := ask(t, agent, args{"q": "thread:" + thread, "sort": "oldest"})
		expect(t, r, "hits.*.address", at("first.eml", "Maildir/cur/1700000000.M1P1.host,S=100", "apple.emlx", "outlook.eml", "html.eml"), "hits.1.meta.line", "6")
	}
	expect(t, ask(t, agent, args{"q": `has:attachment from:"rene holt" to:me@example.org`}), "hits.*.address", at("old.eml"))
	expect(t, agent.Must("get", args{"address": at("old.eml")}), "record.fields.type.*", "mail eml", "record.fields.date.*", "2023-03-03T09:00:00+01:00")

	agent.Must("move", args{"address": at("old.eml"), "to": at("kept/old.eml")})
	expect(t, agent.Must("get", args{"address": at("kept/old.eml")}), "record.modified", "2023-03-03T08:00:00Z")
	expect(t, server.Site.JSON("search", "from:René Holt", "lease", "--sort", "oldest", "-n", "1"), "hits.*.address", at("kept/old.eml"))
	expect(t, server.Site.JSON("search", "--sort", "newest", "-n", "1"), "hits.*.address", at("news/20.eml"))
	agent.Must("write", args{"address": at("spam.eml"), "content": message("x@spam.example", "1 Jan 2187 00:00:00 +0000", "s", "", "Win", "Now")})
	if modified := ask(t, agent, args{"q": "from:spam"}).Get("hits.0.meta.modified"); !strings.HasPrefix(modified, "20") {
		t.Errorf("a mail from the future is modified at %q", modified)
	}
	agent.Fails("invalid", "search", args{})
	agent.Fails("invalid", "search", args{"sort": "largest"})
}

func TestQuestionsAboutTime(t *testing.T) {
	t.Parallel()
	content := files{}
	for day := range 40 {
		content[fmt.Sprintf("finance/%d.txt", day)] = fmt.Sprint(strings.Repeat("budget ", day%2*day), day, " ", padding)
	}
	dir := inseamtest.Folder(t, "notes", content)
	daysAgo := func(days int) time.Time { return time.Now().Add(-time.Duration(days)*24*time.Hour - time.Hour) }
	for day := range 40 {
		if err := os.Chtimes(filepath.Join(dir, "finance", fmt.Sprint(day, ".txt")), time.Time{}, daysAgo(day)); err != nil {
			t.Fatal(err)
		}
	}
	server := inseamtest.New(t).Serve(dir)
	server.Site.Must("host", "sync", "notes")
	agent := server.Agent("test")
	expect(t, ask(t, agent, args{"q": "the budget", "sort": "newest"}), "hits.0.address", at("finance/1.txt"), "hits.1.address", at("finance/3.txt"))
	week := ask(t, agent, args{"modifiedAfter": daysAgo(7).Add(time.Hour).Format(time.RFC3339)})
	expect(t, week, "hits.0.address", at("finance/0.txt"), "hits.6.address", at("finance/6.txt"), "hits.7.address", "")
}
