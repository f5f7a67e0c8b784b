package web

import (
	"html/template"
	"io/fs"
	"strings"

	"inseam/api/web/markup"
	"inseam/docs"
	"inseam/storage/model"
)

const manualPath = "/manual/"

// manualPages show the manual to people. Agents get its Markdown under /docs/.
func manualPages() []page { return []page{{path: manualPath + "{page}", open: true, show: showManual}} }

func showManual(v *visit) error {
	source, err := docs.Pages.ReadFile(v.pathVar("page") + ".md")
	if err != nil {
		return model.NotFound.Errorf("the manual has no such page")
	}
	title, body, _ := strings.Cut(strings.TrimPrefix(string(source), "# "), "\n")
	dialect := markup.Dialect{Link: manualLink, Picture: func(string) string { return "" }}
	return v.render("manual", struct {
		Title string
		HTML  template.HTML
	}{title, markup.Markdown(markup.Text{Body: body, Focus: -1}, dialect)})
}

func manualLink(file string) string {
	if _, err := fs.Stat(docs.Pages, file); err != nil {
		return ""
	}
	if name, isPage := strings.CutSuffix(file, ".md"); isPage {
		return manualPath + name
	}
	return "/docs/" + file
}
