package main

import (
	"strings"

	"github.com/spf13/cobra"

	"inseam/api/ops"
)

func changesCommand(a *app) *cobra.Command {
	var in ops.ChangesInput
	cmd := &cobra.Command{
		Use:     "changes [PREFIX]",
		Short:   "List what was created, modified, deleted or moved, oldest first",
		Example: "  inseam changes --since 2026-03-01 notes/",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.completeAddresses(),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Prefix = strings.Join(args, "")
			all := ops.ChangesResult{Changes: []ops.Change{}}
			return a.pages(in.Limit, &all, func(limit int) (count int, more bool, err error) {
				in.Limit = limit
				got, err := callTool[ops.ChangesResult](cmd.Context(), a, "changes", in)
				in.Since = got.Next
				if a.json {
					all = ops.ChangesResult{Changes: append(all.Changes, got.Changes...), More: got.More, Next: got.Next}
				} else if err == nil {
					err = a.print(nil, func(p *page) {
						for _, c := range got.Changes {
							p.row(c.At, c.Change, strings.TrimSuffix(c.Address+" → "+c.MovedTo, " → "))
						}
					})
				}
				return len(got.Changes), got.More, err
			})
		},
	}
	cmd.Flags().StringVar(&in.Since, "since", "", "start at this date or `time`, or at the next of an earlier --json result")
	cmd.Flags().IntVarP(&in.Limit, "limit", "n", 0, "stop after this many (default: all)")
	return cmd
}
