package main

import (
	"context"
	"encoding/base64"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"inseam/api/ops"
	"inseam/storage/blob"
	"inseam/storage/model"
)

func readCommand(a *app) *cobra.Command {
	var in ops.ReadInput
	cmd := &cobra.Command{
		Use: "read ADDRESS", Aliases: []string{"cat"},
		Short: "Print a document's text",
		Long: "Control characters are made visible, except into a file, or with --raw into a pipe.\n" +
			"With --json or --max-bytes it gives one part, as the tool does; otherwise the whole document.",
		Example: "  inseam read notes/plan.md\n  inseam read notes/plan.md --line 40 --lines 10\n  inseam read docs/manual.pdf --section Installation\n  inseam read --raw docs/report.pdf > report.pdf",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeAddresses(),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Address = args[0]
			if !a.json {
				return a.copyDocument(cmd.Context(), in)
			}
			part, err := callTool[ops.ReadResult](cmd.Context(), a, "read", in)
			if err != nil {
				return err
			}
			return a.printJSON(part)
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&in.Line, "line", 0, "start at this line, counted from 1")
	flags.IntVar(&in.Lines, "lines", 0, "print this many lines")
	flags.IntVar(&in.Page, "page", 0, "print only this page, slide or sheet")
	flags.StringVar(&in.Section, "section", "", "print only the section with this `heading`, or path of headings")
	flags.IntVar(&in.Offset, "offset", 0, "start at this byte")
	flags.IntVar(&in.MaxBytes, "max-bytes", 0, "print at most this many bytes")
	flags.BoolVar(&in.Raw, "raw", false, "give the original bytes")
	flags.StringVar(&in.Version, "version", "", "give the earlier version with this `etag`")
	return cmd
}

func (a *app) copyDocument(ctx context.Context, in ops.ReadInput) error {
	info, err := a.out.Stat()
	exact := err == nil && info.Mode().IsRegular() || in.Raw && !isTerminal(a.out)
	onePart, linesLeft := in.MaxBytes != 0, in.Lines
	if !onePart {
		in.MaxBytes = ops.MaxRead
	}
	for etag, heldBack, lineEnd := "", "", ""; ; {
		part, err := callTool[ops.ReadResult](ctx, a, "read", in)
		if err != nil {
			return err
		}
		if etag != "" && part.ETag != etag {
			return model.Conflict.Errorf("%s changed while it was read; try again", part.Address)
		}
		if etag == "" && part.Note != "" {
			note("%s", part.Note)
		}
		text, err := contents(part, exact)
		if err != nil {
			return err
		}
		if lineEnd == "" {
			lineEnd = string(blob.LineEnd([]byte(text)))
		}
		last := onePart || !part.Truncated
		if linesLeft > 0 {
			text, linesLeft = firstLines(text, lineEnd, linesLeft)
			last = last || linesLeft == 0
		}
		if !exact {
			text = strings.ReplaceAll(text, lineEnd, "\n")
			// A line end may lie across two parts.
			text, heldBack = heldBack+text, ""
			if !last && strings.HasSuffix(text, "\r") {
				text, heldBack = text[:len(text)-1], "\r"
			}
			text = printable(text)
		}
		if _, err := io.WriteString(a.out, text); err != nil || last {
			return err
		}
		etag, in.Offset, in.Line, in.Lines = part.ETag, part.Next, 0, 0
	}
}

func contents(part ops.ReadResult, bytesWanted bool) (string, error) {
	if part.Text != nil {
		return *part.Text, nil
	}
	if !bytesWanted {
		return "", model.Invalid.Errorf("%s (%s) is not text; send its bytes to a file or a pipe with --raw", part.Address, part.Mime)
	}
	data, err := base64.StdEncoding.DecodeString(*part.Base64)
	return string(data), err
}

// firstLines cuts text after n lines, and returns how many it lacked.
func firstLines(text, lineEnd string, n int) (string, int) {
	end := 0
	for line := range strings.SplitAfterSeq(text, lineEnd) {
		end += len(line)
		if strings.HasSuffix(line, lineEnd) {
			n--
			if n == 0 {
				break
			}
		}
	}
	return text[:end], n
}
