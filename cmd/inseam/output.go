package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"inseam/api/control"

	"golang.org/x/term"
)

// printable replaces the characters by which a document could drive a terminal.
// Line ends and tabs stay, but no carriage return that would overwrite a line.
func printable(text string) string {
	lines := strings.Split(text, "\r\n")
	for i, line := range lines {
		lines[i] = strings.Map(func(r rune) rune {
			if r == '\n' || r == '\t' {
				return r
			}
			return visible(r)
		}, line)
	}
	return strings.Join(lines, "\r\n")
}

// oneLine is printable for what must stay on its line.
func oneLine(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' || r == '\r' {
			return ' '
		}
		return visible(r)
	}, text)
}

func visible(r rune) rune {
	switch {
	case r < ' ':
		return '␀' + r
	case unicode.IsControl(r):
		return unicode.ReplacementChar
	}
	return r
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// print writes a result: as JSON with --json, and otherwise by calling forPeople.
func (a *app) print(result any, forPeople func(*page)) error {
	if a.json {
		return a.printJSON(result)
	}
	var text bytes.Buffer
	p := &page{tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)}
	forPeople(p)
	_ = p.table.Flush() // A buffer takes everything.
	for line := range strings.Lines(text.String()) {
		if _, err := fmt.Fprintln(a.out, strings.TrimRight(line, " \n")); err != nil {
			return err
		}
	}
	return nil
}

// show makes a call and prints its result.
func show[In, Out any](ctx context.Context, a *app, call control.Call[In, Out], in In, forPeople func(*page, Out)) error {
	result, err := call.Do(ctx, a.client, in)
	if err != nil {
		return err
	}
	return a.print(result, func(p *page) { forPeople(p, result) })
}

// showAll makes a call and prints the items that it gives: as a table, or in JSON under key.
func showAll[In, Item any](ctx context.Context, a *app, call control.Call[In, []Item], in In, key string, header []any, cells func(Item) []any) error {
	items, err := call.Do(ctx, a.client, in)
	if err != nil {
		return err
	}
	return a.print(map[string]any{key: items}, func(p *page) {
		p.row(header...)
		for _, item := range items {
			p.row(cells(item)...)
		}
	})
}

func (a *app) printJSON(result any) error {
	var text, safe bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if isTerminal(a.out) {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(result); err != nil {
		return err
	}
	// JSON itself escapes only the first 32 control characters.
	for _, r := range text.String() {
		if r >= ' ' && unicode.IsControl(r) {
			fmt.Fprintf(&safe, `\u%04x`, r)
		} else {
			safe.WriteRune(r)
		}
	}
	_, err := safe.WriteTo(a.out)
	return err
}

// page is a result as people read it. Whatever is put on it is made safe to show.
type page struct{ table *tabwriter.Writer }

// row adds a line, whose cells line up with those of its neighbours.
func (p *page) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = oneLine(describe(cell))
	}
	fmt.Fprintln(p.table, strings.Join(texts, "\t"))
}

func (p *page) line(format string, args ...any) { p.row(fmt.Sprintf(format, args...)) }

func describe(cell any) string {
	switch cell := cell.(type) {
	case bool:
		return map[bool]string{true: "yes", false: "no"}[cell]
	case []string:
		if len(cell) == 0 {
			return "-"
		}
		return strings.Join(cell, ",")
	case time.Time:
		if cell.IsZero() {
			return "never"
		}
		return cell.Local().Format("2006-01-02 15:04")
	}
	return fmt.Sprint(cell)
}

// note tells the person something that is no part of the result.
func note(format string, args ...any) {
	fmt.Fprintln(stderr, oneLine(fmt.Sprintf(format, args...)))
}

// done reports a change that has no result of its own.
func (a *app) done(what, name string, err error) error {
	if err != nil {
		return err
	}
	return a.print(map[string]string{strings.ToLower(what): name}, func(p *page) { p.line("%s %s.", what, name) })
}
