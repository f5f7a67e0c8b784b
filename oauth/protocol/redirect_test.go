package protocol

import "testing"

func FuzzRedirect(f *testing.F) {
	f.Add("http://localhost/callback", "http://localhost:8080/callback")
	f.Add("http://127.0.0.1:1/", "http://127.0.0.1:1@client.test/")
	f.Add("app://[::1]/x", "app://[::1]:2/x")
	f.Fuzz(func(t *testing.T, registered, asked string) {
		if checkRedirect(registered) != nil || !sameRedirect(registered, asked) {
			return
		}
		theirs, _ := plainURL(asked)
		ours, _ := plainURL(registered)
		if checkRedirect(asked) != nil || siteOf(asked) != siteOf(registered) || theirs.RequestURI() != ours.RequestURI() {
			t.Errorf("%q passes for %q", asked, registered)
		}
	})
}
