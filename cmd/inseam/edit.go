package main

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/spf13/cobra"

	"inseam/api/control"
	"inseam/api/ops"
)

func editCommand(a *app) *cobra.Command {
	var in ops.EditInput
	cmd := &cobra.Command{
		Use:     "edit ADDRESS",
		Short:   "Append to a document, replace text in it, or restore a version",
		Example: "  inseam edit notes/plan.md --find Bob --replace Eve --all\n  inseam edit notes/plan.md --restore ETAG",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeAddresses(),
		RunE: func(cmd *cobra.Command, args []string) error {
			text := func(flag string) *string { return given(cmd.Flags(), flag, cmd.Flag(flag).Value.String()) }
			in.Address, in.Append, in.Find, in.Replace = args[0], text("append"), text("find"), text("replace")
			return a.change(cmd.Context(), "edit", in)
		},
	}
	cmd.Flags().String("append", "", "add this `text` at the end, as it is")
	cmd.Flags().String("find", "", "the exact `text` to replace")
	cmd.Flags().String("replace", "", "the `text` to put in its place")
	cmd.Flags().BoolVar(&in.All, "all", false, "replace every occurrence")
	cmd.Flags().StringVar(&in.Restore, "restore", "", "bring back the version with this `etag`, which get lists")
	cmd.Flags().StringVar(&in.IfMatch, "if-match", "", "only if the document still has this `etag`")
	return cmd
}

func moveCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "move ADDRESS NEW-ADDRESS",
		Short:   "Move or rename a document or a folder within its host",
		Example: "  inseam move notes/drafts notes/2024/drafts",
		Args:    cobra.ExactArgs(2), ValidArgsFunction: a.completeAddresses(),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.change(cmd.Context(), "move", ops.MoveInput{Address: args[0], To: args[1]})
		},
	}
}

// change calls a tool that writes, and shows what it did.
func (a *app) change(ctx context.Context, tool string, in any) error {
	result, err := control.Change.Do(ctx, a.client, control.ToolCall{As: a.as, Name: tool, Arguments: in})
	if err != nil {
		return err
	}
	var out ops.WriteResult
	if err := json.Unmarshal(result, &out); err != nil {
		return err
	}
	return a.print(out, func(p *page) {
		p.row("Address", out.Entry.Address)
		for _, address := range out.BrokenLinks {
			p.row("Broke a link in", address)
		}
		if out.MoreBroken > 0 {
			p.row("Further notes with broken links", out.MoreBroken)
		}
		if out.Moved > 0 {
			p.row("Documents moved", out.Moved)
		} else {
			p.row("ETag", out.Entry.ETag)
		}
		if out.Replaced > 0 {
			p.row("Replaced", out.Replaced)
		}
		for _, excerpt := range out.Changed {
			for i, line := range strings.Split(excerpt.Text, "\n") {
				p.line("%d: %s", excerpt.Line+i, strings.TrimSuffix(line, "\r"))
			}
		}
		if out.Note != "" {
			p.line("%s", out.Note)
		}
	})
}
