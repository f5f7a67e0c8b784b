package web

import (
	"fmt"
	"image"
	"image/png"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"inseam/api/ops"
	"inseam/indexer/extract/extracttest"
)

const firstHit = `><bdi>[^<]*</bdi></a></h2>`

func TestSearchMarksFiltersAndCompletesWords(t *testing.T) {
	f := newFixture(t)
	v := f.signedIn("first")
	v.get(searchPath).is(http.StatusOK, "Two steps", "Add a host")
	f.host("notes", texts{"garden/roses.md": "Prune the <b>roses</b> in winter.", "bread.txt": "Winter loaves need patience."})
	f.host("work", texts{"plan.md": "The winter budget."})
	v.get(searchPath).is(http.StatusOK, "3 documents on 2 hosts")
	v.get("/search?q=pruning+rose").is(http.StatusOK, "<mark>Prune</mark> the &lt;b&gt;<mark>roses</mark>&lt;/b&gt;").lacks("bread.txt")
	f.host("more", texts{"d.md": "## Pond\n\nA **newt** by the [`weir`](weir.md)."})
	v.get("/search?q=newt").is(http.StatusOK, "A <mark>newt</mark> by the ").lacks("weir.md", "##")
	v.get("/search?q=patie").is(http.StatusOK, "<mark>patience</mark>").lacks("Nothing has")
	v.get("/search?q=patiense").is(http.StatusOK, "this is also for <b>patience</b>")
	for filter, want := range map[string]string{"host=work": "work/plan.md", "path=garden/": "notes/garden/roses.md", "without=roses+budget": "notes/bread.txt"} {
		if got := v.get("/search?q=winter&" + filter).all(`class="where">(.*?)<`); fmt.Sprint(got) != "["+want+"]" {
			t.Errorf("%s finds %v", filter, got)
		}
	}
	v.get("/search?q=winter&before=2001-01-01").is(http.StatusOK, "Nothing found", "without the filters")
	v.get("/search?q=winter&path=%5B").is(http.StatusOK, "is no glob")
}

func TestADocumentOpensAtItsHitAndPagesWithoutGaps(t *testing.T) {
	f := newFixture(t)
	var long strings.Builder
	for n := 1; n <= 3000; n++ {
		fmt.Fprintf(&long, "row %d %s\r\n", n, map[bool]string{true: "kingfisher"}[n == 2222])
	}
	wide := strings.Repeat("žluť ", 30000) + "albatross " + strings.Repeat("žluť ", 30000)
	f.host("notes", texts{"long.txt": long.String(), "wide.txt": wide, "empty.txt": ""})
	v := f.signedIn("first")
	v.follow(v.get("/search?q=kingfishers"), firstHit).
		is(http.StatusOK, `data-line="2222" class="focus"><span dir="auto">row 2222 <mark id="hit">kingfisher</mark>`, "of 3000").lacks("row 1 ")
	v.follow(v.get("/search?q=albatross"), firstHit).is(http.StatusOK, `<mark id="hit">albatross</mark>`)
	v.get("/document?address=notes/long.txt&line=9").is(http.StatusOK, `data-line="9" class="focus" id="hit"`)
	v.get("/document?address=notes/long.txt&line=99999").is(http.StatusOK, "row 3000")
	v.get("/document?address=notes/empty.txt").is(http.StatusOK, "is empty")

	for name, want := range (texts{"long.txt": strings.ReplaceAll(long.String(), "\r\n", ""), "wide.txt": wide}) {
		for rel, start := range (texts{"next": "", "prev": "&end=9999999"}) {
			got := ""
			for r := v.get("/document?address=notes/" + name + start); ; r = v.follow(r, ` rel="`+rel) {
				if shown := strings.Join(r.all(`<span dir="auto">(.*?)</span>`), ""); rel == "next" {
					got += shown
				} else {
					got = shown + got
				}
				if !strings.Contains(r.body, `rel="`+rel) {
					break
				}
			}
			if got != want {
				t.Errorf("paging %s by %s gives %d bytes of %d", name, rel, len(got), len(want))
			}
		}
	}
}

func TestADocumentsMarkupIsNeverServedAsOurs(t *testing.T) {
	f := newFixture(t)
	files := texts{"page.html": "<p>hi</p><script>alert(1)</script>", "<i>ä.svg": `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`, "none.txt": ""}
	f.host("site", files)
	v := f.signedIn("first")
	for name, content := range files {
		page := v.get(ops.DocumentLink("inseam://home/site/"+name)).is(http.StatusOK).lacks("<script>alert", "<i>", `class="picture"`)
		r := v.follow(page, ">Download").is(http.StatusOK)
		if h := r.header; r.body != content || h.Get("Content-Type") != "application/octet-stream" ||
			!strings.HasPrefix(h.Get("Content-Disposition"), "attachment") || !strings.HasPrefix(h.Get("Content-Security-Policy"), "sandbox") {
			t.Errorf("%s downloads as %q with %v", name, r.body, h)
		}
	}
}

func TestBrowsingPagesThroughFolders(t *testing.T) {
	f := newFixture(t)
	files := texts{"a [1]/deep.md": "heron", "a 1/other.md": "heron too"}
	for n := range entriesPerPage {
		files[fmt.Sprintf("n%03d.txt", n)] = "x"
	}
	f.host("notes", files)
	v := f.signedIn("first")
	root := v.follow(v.get(browsePath), `><span[^>]*></span><bdi>notes`).is(http.StatusOK, "n000.txt", "2 folders", "1 to 100 of 102").lacks("n099.txt", "deep.md")
	v.follow(root, ` rel="next"`).is(http.StatusOK, "n099.txt").lacks("n000.txt")
	inside := v.follow(v.follow(root, `><span[^>]*></span><bdi>a \[1`).is(http.StatusOK, "deep.md"), ">Search in here")
	v.get("/search?q=heron&path="+url.QueryEscape(inside.find(`name="path" value="(.*?)"`))).is(http.StatusOK, "deep.md").lacks("other.md")
}

func TestAPrivateHostIsOnNoPageOfAnotherMember(t *testing.T) {
	f := newFixture(t)
	f.host("diary", texts{"monday.md": "a secret wish"})
	owner, other := f.signedIn("first"), f.member("second")
	other.get("/search?q=wish").is(http.StatusOK, "monday.md")
	other.get("/hosts/home/diary/settings").is(http.StatusForbidden)
	other.post("/hosts/home/diary/remove", "do=remove").is(http.StatusForbidden)
	owner.post("/hosts/home/diary/settings", "do=save&title=diary&writable=on").is(http.StatusSeeOther)
	for _, path := range []string{"/search?q=wish", searchPath, browsePath, hostsPath, activityPath, membersPath} {
		other.get(path).is(http.StatusOK).lacks("diary", "monday")
	}
	nonce := regexp.MustCompile(`name="csrf" value=".*?"`)
	for _, path := range []string{"/document?address=X/monday.md", "/download?address=X/monday.md", "/compare?address=X/monday.md", "/browse?address=X/", "/hosts/home/X"} {
		hidden, absent := other.get(strings.Replace(path, "X", "diary", 1)), other.get(strings.Replace(path, "X", "dairy", 1))
		if hidden.status < 400 || strings.ReplaceAll(nonce.ReplaceAllString(hidden.body, ""), "diary", "dairy") != nonce.ReplaceAllString(absent.body, "") {
			t.Errorf("%s tells a private host from none: %s", path, hidden.body)
		}
	}
}

func TestAPictureIsShownFromItsHost(t *testing.T) {
	f := newFixture(t)
	var picture strings.Builder
	check(png.Encode(&picture, image.NewGray(image.Rect(0, 0, 8, 8))))
	f.host("photos", texts{"dot.png": picture.String()})
	v := f.signedIn("first")
	r := v.follow(v.get("/document?address=photos/dot.png").is(http.StatusOK, `class="picture"`), ">Download")
	if r.body != picture.String() || r.header.Get("Content-Type") != "image/png" {
		t.Errorf("got %d bytes with %v", len(r.body), r.header)
	}
}

func TestBrowsingSortsAsPeopleDo(t *testing.T) {
	f := newFixture(t)
	f.host("notes", texts{"b10.md": "", "b2.md": "", "Zoo.md": "", "Äpfel.md": "", "z/a.md": ""})
	if got := fmt.Sprint(f.signedIn("first").get("/browse?address=notes/").all(`</span><bdi>(.*?)<`)); got != "[z Äpfel.md b2.md b10.md Zoo.md]" {
		t.Errorf("got %s", got)
	}
}

func TestALongDocumentIsRenderedWhereverItIsOpened(t *testing.T) {
	f := newFixture(t)
	rows := strings.Repeat("| a | b |\n", 1500)
	f.host("notes", texts{
		"trips/log.md": "# Log\n\nSee [the map](../map.md) and ![it](map.png).\n\n## Birds\n\n| Bird | Place |\n|---|---|\n" + rows + "| heron | pond |\n" + rows +
			"\n## Code\n\n```go\n" + strings.Repeat("# no heading\n", 1500) + "func heron()\n```\n",
		"costs.csv": "What;Cost\n" + strings.Repeat("tea;2\n", 1500) + "\"heron; stuffed\";90\n",
	})
	v := f.signedIn("first")
	top := v.get("/document?address=notes/trips/log.md&q=heron").is(http.StatusOK, "notes%2Fmap.md", `<img src="/download?address=inseam%3A%2F%2Fhome%2Fnotes%2Ftrips%2Fmap.png`, ">Code</a>")
	first := v.land(v.follow(top, ` data-step="1"`)).is(http.StatusOK, ">Place</th>", `<mark id="hit">heron</mark></td>`, "data-in-view>Birds<")
	second := v.land(v.follow(first, ` data-step="1"`)).is(http.StatusOK, "# no heading\nfunc <mark")
	v.land(v.follow(second, ` data-step="-1"`)).is(http.StatusOK, `<mark id="hit">heron</mark></td>`)
	v.land(v.follow(second, ` data-step="1"`)).is(http.StatusOK, `<mark id="hit">heron</mark></td>`)
	v.follow(first, ">Plain text").is(http.StatusOK, `| <mark id="hit">heron</mark> | pond |`)
	v.get("/document?address=notes/costs.csv&line=1502").is(http.StatusOK, ">Cost</th>", ">heron; stuffed</td>")
}

func TestTheManualIsAPage(t *testing.T) {
	v := newFixture(t).signedIn("first")
	v.follow(v.get(connectPath+"?client=chatgpt"), ">the manual").is(http.StatusOK, "<table>").lacks("\n## ")
	v.get("/manual/devices").is(http.StatusOK, `href="/docs/services/inseam-link.service"`)
}

func TestAPathIsTakenAsPeopleTypeIt(t *testing.T) {
	f := newFixture(t)
	f.host("notes", texts{"Trips/Log.TXT": "heron one", "a [1]/b.md": "heron two", "c.md": "heron three"})
	f.host("work", texts{"c.md": "heron four"})
	v := f.signedIn("first")
	for _, path := range []string{"txt", ".txt", "*.txt", "trips", "notes/Trips/Log.TXT", "inseam://home/notes/Trips/"} {
		if got := fmt.Sprint(v.get("/search?q=heron&path=" + url.QueryEscape(path)).all(`class="where">(.*?)<`)); got != "[notes/Trips/Log.TXT]" {
			t.Errorf("%s finds %s", path, got)
		}
	}
	v.get("/search?q=heron&path="+url.QueryEscape("notes/a [1]/b.md")).is(http.StatusOK, "two").lacks("three")
	v.get("/search?q=heron&path=work").is(http.StatusOK, "four").lacks("three")
	v.get("/search?q=heron&path=nowhere").is(http.StatusOK, "No document has such a path")
}

func TestADayIsThePersons(t *testing.T) {
	f := newFixture(t)
	dir := f.host("notes", texts{"a.md": "heron"})
	evening := time.Date(2020, 3, 1, 20, 0, 0, 0, time.UTC)
	check(os.WriteFile(filepath.Join(dir, "a.md"), []byte("a heron"), 0o600))
	check(os.Chtimes(filepath.Join(dir, "a.md"), evening, evening))
	v := f.signedIn("first")
	v.submit("/hosts/home/notes", "do=sync")
	v.get("/search?q=heron&after=2020-03-02").is(http.StatusOK, "Nothing found")
	v.client.Jar.SetCookies(must(url.Parse(f.server.URL)), []*http.Cookie{{Name: zoneCookie, Value: "Asia%2FTokyo"}})
	v.get("/search?q=heron&after=2020-03-02").is(http.StatusOK, ">2 Mar 2020<")
}

func mailFrom(sender, id, answers, day, text string) string {
	return "From: " + sender + "\r\nSubject: The pond\r\nMessage-ID: <" + id + "@pond.test>\r\nReferences: <" + answers + "@pond.test>\r\n" +
		"Date: " + day + " Mar 2020 10:00:00 +0000\r\n\r\n" + text + "\r\n"
}

func TestFiltersAreOneClickAndNeedNoWords(t *testing.T) {
	f := newFixture(t)
	f.host("notes", texts{
		"1.eml": mailFrom("Ann Lee <ann@pond.test>", "a", "a", "1", "A heron came."), "2.eml": mailFrom("bo@pond.test", "b", "a", "2", "Which heron?"),
		"heron.md": "---\ntags: [big birds]\n---\nThe heron is a type of note.", "pond.md": "See [[heron]].",
	})
	v := f.signedIn("first")
	finds := func(r reply, want string) {
		t.Helper()
		if got := strings.Join(r.is(http.StatusOK).all(`class="where">notes/(.*?)<`), " "); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	finds(v.get("/search?type=mail"), "2.eml 1.eml")
	finds(v.get("/search?q=heron&type=mail&sort=oldest"), "1.eml 2.eml")
	finds(v.get("/search?type=mail&within=366"), "")
	finds(v.get("/search?path=pond.md"), "pond.md")
	finds(v.follow(v.get("/search?q=heron"), ` title="[^"]*"><bdi>From Ann Lee`), "1.eml")
	finds(v.follow(v.get("/document?address=notes/heron.md"), ` title="[^"]*"><bdi>#big`), "heron.md")
	v.follow(v.get("/search?q=heron&type=note&path=heron.md"), firstHit).is(http.StatusOK, "is a type of note", "Notes that link here", "pond.md")
	if got := fmt.Sprint(v.get("/document?address=notes/2.eml").is(http.StatusOK, "The thread").all(`<bdi><b>(.*?)</b>`)); got != "[Ann Lee bo@pond.test]" {
		t.Errorf("the thread is %s", got)
	}
}

func TestAnArchiveLeadsToItsMembersAndBack(t *testing.T) {
	f := newFixture(t)
	f.host("notes", texts{"papers.zip": string(extracttest.Zip("deeds/plot.md", "The heron field", "a.md", "otter"))})
	v := f.signedIn("first")
	v.get("/browse?address=notes/").is(http.StatusOK, "papers.zip").lacks("name only")
	member := v.follow(v.get("/search?q=heron"), firstHit).is(http.StatusOK, "field")
	archive := v.follow(member, "><bdi>papers.zip<").is(http.StatusOK, "holds other documents")
	v.follow(archive, ">Browse them").is(http.StatusOK, "deeds", "a.md")
}
