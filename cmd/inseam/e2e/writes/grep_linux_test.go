//go:build integration

package writes

import (
	"os"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func TestGrepSearchesALargeTableAndNamesWhatIsTooLarge(t *testing.T) {
	s := newScene(t, "folder", nil)
	before := procNumber(s.server.PID(), "io", "rchar")
	// It is made elsewhere, so that no scan sees it while it is small.
	scan := inseamtest.Folder(t, "new", files{"scan.pdf": "%PDF-1.4\n"}) + "/scan.pdf"
	s.must(os.Truncate(scan, 300e6))
	s.must(os.Rename(scan, s.path("scan.pdf")))
	s.sync()
	if read := procNumber(s.server.PID(), "io", "rchar") - before; read <= 0 || read > 30e6 {
		t.Errorf("refusing the file took a read of %d bytes", read)
	}

	row := "7," + strings.Repeat(" ", 990) + "herons\n"
	s.put("orders.csv", "id,bird\n"+strings.Repeat(row, 200_000)+"8,quokka\n")
	s.sync()
	found := s.Must("grep", args{"pattern": "quokka"})
	inseamtest.Expect(t, found, "matches.*.address", inseamtest.At("orders.csv"), "matches.*.line", "200002", "skipped.*", inseamtest.At("scan.pdf"))
	if !strings.Contains(found.Get("note"), "Not searched") {
		t.Errorf("the note is %q", found.Get("note"))
	}
}
