//go:build integration

package agents

import (
	"os/exec"
	"strings"
	"testing"
)

func TestOCRReadsAPictureBesideADamagedOne(t *testing.T) {
	t.Parallel()
	render := exec.CommandContext(t.Context(), "pdftoppm", "-png", "-gray", "-singlefile", "-r", "150", "-H", "500", "-")
	render.Stdin = strings.NewReader(publicDocument(t, "loremipsum-flat.pdf"))
	picture, err := render.Output()
	if err != nil {
		t.Fatal(err)
	}
	server, agent, _ := served(t, files{"photo.png": string(picture), "cut.png": string(picture[:200])})
	server.Site.Must("host", "set", "notes", "--ocr")
	server.Site.Must("host", "sync", "notes")
	expect(t, agent.Must("search", args{"q": `"ipsum dolor sit amet"`}), "hits.*.address", at("photo.png"))
	expect(t, server.Site.JSON("host", "show", "notes"), "problems.*.path", "cut.png")
}
