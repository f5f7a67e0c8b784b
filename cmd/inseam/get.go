package main

import (
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"inseam/api/ops"
)

func getCommand(a *app) *cobra.Command {
	var in ops.GetInput
	cmd := &cobra.Command{
		Use:     "get ADDRESS",
		Short:   "Describe a document, with its outline and earlier versions",
		Example: "  inseam get docs/manual.pdf\n  inseam get docs/manual.pdf --section Reference",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeAddresses(),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Address = args[0]
			got, err := callTool[ops.GetResult](cmd.Context(), a, "get", in)
			if err != nil {
				return err
			}
			return a.print(got, func(p *page) { showRecord(p, got.Record) })
		},
	}
	cmd.Flags().BoolVar(&in.Follow, "follow", false, "follow a forward to the document's present address")
	cmd.Flags().StringVar(&in.Section, "section", "", "outline only the section with this `heading`")
	return cmd
}

func showRecord(p *page, r ops.Record) {
	row := func(name string, value any) {
		if value != "" && value != 0 {
			p.row(name, value)
		}
	}
	row("Address", r.Address)
	row("Moved to", r.MovedTo)
	for _, v := range r.Versions {
		p.row("Version", v.ETag, v.Modified, "replaced by "+v.By)
	}
	if r.Details == nil {
		p.line("The document is no longer at this address.")
		return
	}
	row("Title", r.Title)
	row("Type", r.Mime)
	row("Bytes", r.Size)
	row("Modified", r.Modified)
	row("ETag", r.ETag)
	row("No text", r.Reason)
	row("Lines", r.Lines)
	row("Pages", r.Pages)
	for _, name := range slices.Sorted(maps.Keys(r.Fields)) {
		row(name, strings.Join(r.Fields[name], ", "))
	}
	if len(r.Outline) > 0 {
		p.line("")
		p.row("LINE", "PAGE", "SECTION")
	}
	for _, h := range r.Outline {
		p.row(h.Line, map[bool]any{true: h.Page, false: ""}[h.Page > 0], h.Section)
	}
	if r.MoreSections > 0 {
		p.line("%d sections are left out; --section shows those within one.", r.MoreSections)
	}
}
