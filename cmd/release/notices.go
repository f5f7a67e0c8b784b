package main

import (
	_ "embed"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// noticesHead also names the code that is linked but is no Go module.
//
//go:embed notices.txt
var noticesHead string

// pdfiumNotices has the licences of PDFium and its libraries, which go-pdfium's module lacks.
//
//go:embed pdfium-notices.txt
var pdfiumNotices string

var noticeName = regexp.MustCompile(`(?i)^((un)?licen[cs]e|copying|notice|patents)([-_][\w.-]+|\.(txt|md|rst))?$`)

// notices returns the licence files of Go and of every module that is linked into the package,
// with those in the folders from each linked package up to its module's root.
func notices(t target, pkg string) ([]byte, error) {
	root, err := t.goCommand("env", "GOROOT")
	if err != nil {
		return nil, err
	}
	list, err := t.goCommand("list", "-deps", "-f",
		"{{with .Module}}{{if not .Main}}{{.Path}} {{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}", pkg)
	if err != nil {
		return nil, err
	}
	folders := map[string][]string{"Go": {strings.TrimSpace(root)}} // by module
	for line := range strings.Lines(list) {
		fields := strings.Split(strings.TrimSpace(line), "\t")
		for dir := fields[2]; len(dir) >= len(fields[1]); dir = filepath.Dir(dir) {
			folders[fields[0]] = append(folders[fields[0]], dir)
		}
	}
	text := []byte(noticesHead + pdfiumNotices)
	for _, module := range slices.Sorted(maps.Keys(folders)) {
		found, err := moduleNotices(module, slices.Compact(slices.Sorted(slices.Values(folders[module]))))
		if err != nil {
			return nil, err
		}
		text = append(text, found...)
	}
	return text, nil
}

func moduleNotices(module string, folders []string) (text []byte, err error) {
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
				continue
			}
			path := filepath.Join(folder, entry.Name())
			data, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n%s\n%s: %s\n%[1]s\n\n%[4]s\n",
				strings.Repeat("=", 78), module, filepath.ToSlash(path[len(folders[0])+1:]), data)
		}
	}
	if text == nil {
		return nil, fmt.Errorf("%s has no licence file, so it may not be shipped", module)
	}
	return text, nil
}
