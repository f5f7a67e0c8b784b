package web

import (
	"encoding/json"
	"fmt"
	"time"
)

const (
	noticeCookie = "notice"
	// maxNotice is in characters, and keeps a cookie within what browsers store.
	maxNotice = 450
)

// notice is what one page says of the action that led to it.
type notice struct {
	Text    string
	Warning bool
}

// leave hands the notice to the next page.
func (n notice) leave(jar cookies) {
	n.Text = fmt.Sprintf("%.*s", maxNotice, n.Text)
	encoded, _ := json.Marshal(n) // Text and a flag always encode.
	jar.set(noticeCookie, jar.seal(noticeCookie, string(encoded)), time.Minute)
}

// takeNotice returns the notice that waits, if any.
func takeNotice(v *visit) (n notice) {
	sealed := v.cookies.get(noticeCookie)
	if sealed == "" || v.live() {
		return n
	}
	// A script is about to replace a locked page, and the next one has to say it again.
	if !v.session.locked {
		v.cookies.set(noticeCookie, "", -time.Second)
	}
	_ = json.Unmarshal([]byte(v.cookies.unseal(noticeCookie, sealed)), &n) // One that is not ours says nothing.
	return n
}
