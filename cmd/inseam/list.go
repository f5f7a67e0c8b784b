package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"inseam/api/ops"
)

func listCommand(a *app) *cobra.Command {
	var (
		in   ops.ListInput
		long bool
	)
	cmd := &cobra.Command{
		Use: "list [PREFIX]", Aliases: []string{"ls"},
		Short:   "List the addresses that start with a prefix",
		Example: "  inseam list notes/2026/\n  inseam list --shallow notes/",
		Args:    cobra.MaximumNArgs(1), ValidArgsFunction: a.completeAddresses(),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Prefix = strings.Join(args, "")
			var all ops.ListResult
			return a.pages(in.Limit, &all, func(limit int) (count int, more bool, err error) {
				in.Limit = limit
				got, err := callTool[ops.ListResult](cmd.Context(), a, "list", in)
				in.After = got.Next
				switch {
				case err != nil:
				case !a.json:
					err = a.print(nil, func(p *page) { showList(p, got, long) })
				case all.Entries == nil:
					all = got
				default:
					all = ops.ListResult{Entries: append(all.Entries, got.Entries...), Folders: append(all.Folders, got.Folders...), More: got.More, Next: got.Next}
				}
				return len(got.Entries) + len(got.Folders), got.More, err
			})
		},
	}
	cmd.Flags().BoolVar(&in.Shallow, "shallow", false, "stop at the next /, and list folders")
	cmd.Flags().BoolVarP(&long, "long", "l", false, "show each document's size and time")
	cmd.Flags().IntVarP(&in.Limit, "limit", "n", 0, "stop after this many (default: all)")
	cmd.Flags().StringVar(&in.After, "after", "", "start after this `address`")
	return cmd
}

func showList(p *page, result ops.ListResult, long bool) {
	entries := result.Entries
	for _, address := range addresses(result) {
		switch {
		case !long:
			p.row(address)
		case len(entries) > 0 && entries[0].Address == address:
			p.row(entries[0].Size, entries[0].Modified, address)
			entries = entries[1:]
		default:
			p.row("", "", address)
		}
	}
}

// addresses merges a page's documents and folders.
func addresses(result ops.ListResult) []string {
	all := slices.Clone(result.Folders)
	for _, entry := range result.Entries {
		all = append(all, entry.Address)
	}
	slices.Sort(all)
	return all
}
