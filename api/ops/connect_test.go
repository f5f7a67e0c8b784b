package ops

import (
	"errors"
	"testing"

	"inseam/storage/model"
)

func TestNoLinkIsGivenWhileNoServerRuns(t *testing.T) {
	out, err := New(Config{}).Requests.ConnectHost(t.Context(), Caller{Access: new(model.Access)}, ConnectInput{Kind: "git"})
	if !errors.Is(err, model.Unavailable) {
		t.Errorf("got %+v, %v", out, err)
	}
}

func TestTheLineThatLinksAFolderRunsNothingElse(t *testing.T) {
	for folder, want := range map[string]string{
		"~/Notes": "~/Notes", "~/Bob's files": `~/"Bob's files"`, `C:\My Notes`: `"C:\My Notes"`, "a; b": `"a; b"`,
		"$(b)": "FOLDER", "`b`": "FOLDER", `a" "b`: "FOLDER", "a\nb": "FOLDER", `a\`: "FOLDER", "--writable": "FOLDER",
	} {
		if got := LinkCommand("URL", folder); got != "inseam link URL "+want {
			t.Errorf("%q gives %s", folder, got)
		}
	}
}
