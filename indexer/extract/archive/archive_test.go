package archive

import (
	"archive/tar"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"inseam/indexer/extract/extracttest"
	"inseam/indexer/extract/secret"
	"inseam/storage/model"
)

func partsOf(t *testing.T, text string, table bool) (names []model.Part, parts []string) {
	t.Helper()
	err := LongText{"text/plain", table, secret.Prose}.Parts(strings.NewReader(text), func(m Member) error {
		part, err := io.ReadAll(m.Content)
		if len(part) > partSize || int64(len(part)) != m.Size {
			t.Errorf("%v has %d bytes, and says %d", m.Part, len(part), m.Size)
		}
		names, parts = append(names, m.Part), append(parts, string(part))
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names, parts
}

func TestPartsMakeUpTheTextAndStayAsItGrows(t *testing.T) {
	const key = "-----BEGIN PRIVATE KEY-----\nAAAA\nBBBB\n-----END PRIVATE KEY-----\n"
	random := rand.New(rand.NewPCG(1, 2))
	for _, pieces := range [][]string{{"a line\n", "password:\n  value\n"}, {key, "x\n"}, {"dos\r\n"}, {"mac\r"}, {`{"a":1},`}, {"ü", "日"}} {
		var built strings.Builder
		for built.Len() < 3*partSize {
			built.WriteString(pieces[random.IntN(len(pieces))])
		}
		text := built.String()
		names, parts := partsOf(t, text, false)
		if strings.Join(parts, "") != text {
			t.Fatalf("%q: the parts are another text", pieces)
		}
		line := 1
		for i, part := range parts {
			if !utf8.ValidString(part) || part[0] == ' ' || strings.Count(part, "-----BEGIN") != strings.Count(part, "-----END") || names[i].Line != line {
				t.Errorf("%q: %v starts with %.20q in line %d", pieces, names[i], part, line)
			}
			line += max(strings.Count(part, "\n"), strings.Count(part, "\r"))
		}
		_, earlier := partsOf(t, text[:2*partSize+random.IntN(partSize)], false)
		for i, part := range earlier[:len(earlier)-1] {
			if part != parts[i] {
				t.Errorf("%q: an append changes part %d", pieces, i)
			}
		}
	}
}

func TestEachPartOfATableHasItsHeaderAndWholeRows(t *testing.T) {
	const header, row = "id,note\n", "7,\"two\nlines\"\n"
	_, parts := partsOf(t, header+strings.Repeat(row, 200_000), true)
	rows := 0
	for _, part := range parts {
		count := strings.Count(part, row)
		if part != header+strings.Repeat(row, count) {
			t.Errorf("a part is %.40q … %q", part, part[len(part)-20:])
		}
		rows += count
	}
	if len(parts) < 3 || rows != 200_000 {
		t.Errorf("%d parts have %d rows", len(parts), rows)
	}
}

func TestPartsHaveTheSecretsOfTheWhole(t *testing.T) {
	const password = "Zq81-lantern-7"
	filler := strings.Repeat("a plain line\n", 100_000)
	for name, text := range map[string][2]string{
		"a table":                  {"user,password\n", "ann," + password + "\n"},
		"a table under a title":    {"Export\r\nuser;password\r\n", "ann;" + password + "\r\n"},
		"a table far down":         {filler + "| user | password |\n|---|---|\n", "| ann | " + password + " |\n"},
		"cells of several lines":   {"user,note,password\n", "ann,\"a\nb\nc\nd\"," + password + "\n"},
		"columns parted by blanks": {"User Password\n", "ann " + password + "\n"},
		"manifests":                {"", "---\nkind: Secret\ntype: x\na: b\ndata:\n  conf: " + password + "\n"},
		"one line":                 {"", `"password": "` + password + `" `},
	} {
		whole := text[0] + strings.Repeat(text[1], 3*partSize/len(text[1]))
		if masked, _ := secret.Mask([]byte(whole), secret.Prose); bytes.Contains(masked, []byte(password)) {
			t.Fatalf("%s: the whole is not masked", name)
		}
		names, parts := partsOf(t, whole, false)
		lines, joined := strings.SplitAfter(whole, "\n"), ""
		for i, part := range parts {
			if masked, _ := secret.Mask([]byte(part), secret.Prose); bytes.Contains(masked, []byte(password)) {
				t.Errorf("%s: part %d shows a password", name, i+1)
			}
			header := strings.Join(lines[max(names[i].HeaderLine-1, 0):][:names[i].Header], "")
			joined += strings.TrimPrefix(part, header)
		}
		if joined != whole {
			t.Errorf("%s: the parts are another text", name)
		}
	}
}

func TestEveryCutOfAZipGivesItsWholeMembers(t *testing.T) {
	whole := extracttest.Zip("a.txt", "first", "b.txt", "second", "c.txt", "third")
	most := ""
	for size := range len(whole) {
		got := ""
		err := Zip(bytes.NewReader(whole), int64(size), AllowanceFor(0), func(m Member) error {
			if data, err := io.ReadAll(m.Content); err == nil {
				got += fmt.Sprintf("%s=%s ", m.Name, data)
			}
			return nil
		})
		if err == nil || !strings.HasPrefix(got, most) {
			t.Fatalf("%d bytes give %q after %q, and %v", size, got, most, err)
		}
		most = got
	}
	if most != "a.txt=first b.txt=second c.txt=third " {
		t.Errorf("without its last byte it gives %q", most)
	}
}

func TestACutZipIsNotTakenForAZipWithinIt(t *testing.T) {
	whole := extracttest.Zip("a.txt", "first", "in.zip", string(extracttest.Zip("inner.txt", "second")), "c.txt", strings.Repeat("third", 400))
	var names []string
	err := Zip(bytes.NewReader(whole), int64(len(whole)-1000), AllowanceFor(0), func(m Member) error {
		names = append(names, m.Name)
		return nil
	})
	if got := strings.Join(names, " "); err == nil || got != "a.txt in.zip c.txt" {
		t.Errorf("it gives %q, and %v", got, err)
	}
}

func FuzzWalksKeepToTheirAllowance(f *testing.F) {
	whole := extracttest.Zip("a.txt", strings.Repeat("first ", 100), "d/", "", "b.txt", "second")
	var tarred bytes.Buffer
	if err := tar.NewWriter(&tarred).WriteHeader(&tar.Header{Name: "a", Size: 3}); err != nil {
		f.Fatal(err)
	}
	f.Add(whole)
	f.Add(whole[:len(whole)/2])
	f.Add(append(tarred.Bytes(), "abc"...))
	f.Fuzz(func(t *testing.T, data []byte) {
		const allowed = 16 << 10
		var read int64
		visit := func(m Member) error {
			n, _ := io.Copy(io.Discard, m.Content)
			read += n
			return nil
		}
		left := Allowance(allowed)
		_ = Zip(bytes.NewReader(data), int64(len(data)), &left, visit)
		_ = Tar(bytes.NewReader(data), &left, visit)
		if left < 0 || read > allowed+int64(len(data)) {
			t.Errorf("%d bytes were read, and %d are left", read, left)
		}
		if len(data) > 2*utf8.UTFMax {
			if end := partEnd(data, '\n', data[0]%2 == 0); end < 1 || end > len(data) {
				t.Errorf("a part ends at %d", end)
			}
		}
	})
}
