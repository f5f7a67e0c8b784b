package web

import (
	"cmp"
	"errors"
	"fmt"

	"inseam/indexer/extract/markdown"
	"inseam/indexer/extract/zipxml"
)

// ReadBook writes an EPUB's chapters in reading order.
func ReadBook(w *markdown.Writer, data []byte) error {
	archive, err := zipxml.Open(data)
	if err != nil {
		return err
	}
	contents := archive.Root("META-INF/container.xml").First("rootfile").Attr("full-path")
	if !archive.Has(contents) {
		return cmp.Or(archive.Err(), errors.New("the book's list of contents is missing"))
	}
	// Free books list their fonts here too, so only a listed chapter is a lock.
	locked := map[string]bool{}
	for e := range archive.Root("META-INF/encryption.xml").Find("CipherReference") {
		locked[zipxml.Resolve("", e.Attr("URI"))] = true
	}
	chapters := map[string]string{}
	var order []string
	for e := range archive.Root(contents).Find("title", "creator", "item", "itemref") {
		switch e.Name {
		case "title":
			w.SetTitle(e.Text())
		case "creator":
			w.AddAuthor(e.Text())
		case "itemref":
			order = append(order, e.Attr("idref"))
		case "item":
			if kind := e.Attr("media-type"); kind != "image/jpeg" && kind != "image/png" && kind != "image/gif" {
				chapters[e.Attr("id")] = zipxml.Resolve(contents, e.Attr("href"))
			}
		}
	}
	for _, id := range order {
		if locked[chapters[id]] {
			return fmt.Errorf("%w: the book is copy-protected", markdown.ErrEncrypted)
		}
		if err := cmp.Or(ReadPage(w, archive.Bytes(chapters[id])), w.Err()); err != nil {
			return err
		}
		delete(chapters, id)
	}
	return archive.Err()
}
