//go:build integration

package writes

import (
	"archive/zip"
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

var megabytes = flag.Int("megabytes", 300, "with -long, the size of each file that is streamed")

// writeZip packs tables, and four times their bytes of files that have no text.
func writeZip(path string, size int, random *rand.Rand) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	w, noise := zip.NewWriter(file), rand.NewChaCha8([32]byte{})
	for i := 0; i*250e3 < size && err == nil; i++ {
		var member io.Writer
		if member, err = w.CreateHeader(&zip.FileHeader{Name: fmt.Sprintf("photos/%d.raw", i)}); err == nil {
			_, err = io.CopyN(member, noise, 240e3)
		}
		if err == nil {
			member, err = w.Create(fmt.Sprintf("orders/%d.csv", i))
		}
		for row := 0; row < 900 && err == nil; row++ {
			_, err = io.WriteString(member, csvRow(random))
		}
	}
	return errors.Join(err, w.Close(), file.Close())
}

func TestOneLargeFileStreams(t *testing.T) {
	size := 10_000_000
	if *long {
		size = *megabytes * 1e6
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		name string
		// next gives more of a file that grows.
		next func() string
	}{
		{"a.mbox", func() string { return mail(random, strings.Repeat("\x00\x01\xff", 19)) }},
		{"a.log", func() string { return csvRow(random) }},
		{"a.csv", func() string { return csvRow(random) }},
		{"a.zip", nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), c.name)
			write := func() error { return writeLarge(path, size, c.next) }
			if c.next == nil {
				write = func() error { return writeZip(path, size, random) }
			}
			if err := write(); err != nil {
				t.Fatal(err)
			}
			server := inseamtest.New(t).Serve()
			server.Site.Must("host", "add", "folder", "notes", filepath.Dir(path))
			syncInBoundedMemory(t, server)
			agent := server.Agent("test")
			if len(agent.Search("herons")) == 0 {
				t.Error("nothing is found")
			}
			if c.next == nil {
				return
			}
			file, err := os.OpenFile(path, os.O_APPEND|os.O_WRONLY, 0)
			if err == nil {
				_, err = file.WriteString(strings.ReplaceAll(c.next(), "otters", "walruses"))
				err = errors.Join(err, file.Close())
			}
			if err != nil {
				t.Fatal(err)
			}
			syncInBoundedMemory(t, server)
			if hits := agent.Search("walruses"); len(hits) != 1 {
				t.Errorf("what was appended is found in %q", hits)
			}
		})
	}
}
