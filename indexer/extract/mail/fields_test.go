package mail

import (
	"strings"
	"testing"

	"inseam/indexer/extract/markdown"
	"inseam/indexer/schema"
	"inseam/storage/model"
)

func fieldsOf(t *testing.T, message string) model.Fields {
	var w markdown.Writer
	if err := read(&w, []byte(message)); err != nil {
		t.Fatal(err)
	}
	return w.Label().Fields
}

func TestAHeaderGivesFields(t *testing.T) {
	const picture = "Content-Type: multipart/related; boundary=b\n\n--b\nContent-Type: image/png; name=a.png\n"
	for _, c := range []struct{ message, field, want string }{
		{"To: \"Doe, Jane\" <j@x.org>, b@x.org (Bo, B.)\nCc: =?utf-8?Q?Zo=C3=AB=2C_Z?= <z@x.org>;\n", schema.To, "Doe, Jane <j@x.org>|b@x.org (Bo, B.)|Zoë, Z <z@x.org>"},
		{"From: Doe, Jane <j@x.org>\n", schema.From, "Doe, Jane <j@x.org>"},
		{"Date: Tue, 1 Jul 03 10:52:37 +0200 (CEST)\n", schema.Date, "2003-07-01T10:52:37+02:00"},
		{"Date: Tue, 1 Jul 2003 23:30:00 PDT\n", schema.Date, "2003-07-01T23:30:00-07:00"},
		{"Date: Tue Jul  1 10:52:37 2003\n", schema.Date, "2003-07-01T10:52:37Z"},
		{"Date: yesterday\n", schema.Date, ""},
		{picture + "\nx\n--b--", schema.Has, schema.Attachment},
		{picture + "Content-ID: <logo>\n\nx\n--b--", schema.Has, ""},
	} {
		if got := strings.Join(fieldsOf(t, c.message).Values(c.field), "|"); got != c.want {
			t.Errorf("%q has %s %q", c.message, c.field, got)
		}
	}
}

func TestMailsOfOneThread(t *testing.T) {
	for _, pair := range [][2]string{
		{"Message-ID: <a@x>\n", "Message-ID: <c@x>\nReferences: <a@x>\n <b@x>\nIn-Reply-To: <b@x>\n"},
		{"Message-ID: a@x\n", "In-Reply-To: Ann's message of Monday <a@x>\n"},
		{"Subject: Lease\n", "Subject: AW: Re: lease\n"},
		{"Subject: Password: Xq7vLp2mZr9Tk4Wd\n", "Subject: Password: [secret]\n"},
	} {
		if a, b := fieldsOf(t, pair[0]).Get(schema.Thread), fieldsOf(t, pair[1]).Get(schema.Thread); a == "" || a != b {
			t.Errorf("%q have the threads %q and %q", pair, a, b)
		}
	}
}
