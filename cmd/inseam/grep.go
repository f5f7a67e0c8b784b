package main

import (
	"github.com/spf13/cobra"

	"inseam/api/ops"
)

func grepCommand(a *app) *cobra.Command {
	var in ops.GrepInput
	cmd := &cobra.Command{
		Use:     "grep PATTERN",
		Short:   "Print the lines that match a regular expression (RE2)",
		Example: "  inseam grep 'ADR-\\d+'\n  inseam grep -F -i 'c++' --hosts notes",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Pattern = args[0]
			all := ops.GrepResult{Matches: []ops.Match{}}
			return a.pages(in.Limit, &all, func(limit int) (count int, more bool, err error) {
				in.Limit = limit
				got, err := callTool[ops.GrepResult](cmd.Context(), a, "grep", in)
				in.After = got.Next
				if err == nil && a.json {
					all = joinMatches(all, got)
				} else if err == nil {
					err = a.print(nil, func(p *page) { showMatches(p, got) })
				}
				return len(got.Matches) + len(got.Files), got.More, err
			})
		},
	}
	flags := cmd.Flags()
	flags.BoolVarP(&in.Literal, "literal", "F", false, "take the pattern as plain text")
	flags.BoolVarP(&in.IgnoreCase, "ignore-case", "i", false, "match in any letter case")
	a.addHostsFlag(cmd, &in.Hosts, "hosts", "search only these `hosts`")
	addPathFlags(cmd, &in.Path, &in.NotPath)
	flags.IntVarP(&in.Context, "context", "C", 0, "print this many `lines` before and after each match")
	flags.BoolVarP(&in.FilesOnly, "files-only", "l", false, "print only addresses, with their numbers of matches")
	flags.IntVarP(&in.Limit, "limit", "n", 0, "stop after this many lines (default: all)")
	flags.StringVar(&in.After, "after", "", "go on from this `cursor`, the next of an earlier result")
	return cmd
}

// joinMatches adds a page to those before it.
func joinMatches(before, last ops.GrepResult) ops.GrepResult {
	last.Matches, last.Skipped = append(before.Matches, last.Matches...), append(before.Skipped, last.Skipped...)
	last.Files = append(before.Files, last.Files...)
	return last
}

func showMatches(p *page, result ops.GrepResult) {
	for _, m := range result.Matches {
		for i, text := range m.Before {
			p.line("%s-%d-%s", m.Address, m.Line-len(m.Before)+i, text)
		}
		p.line("%s:%d:%s", m.Address, m.Line, m.Text)
		for i, text := range m.After {
			p.line("%s-%d-%s", m.Address, m.Line+1+i, text)
		}
	}
	for _, f := range result.Files {
		p.line("%s:%d", f.Address, f.Count)
	}
	for _, address := range result.Skipped {
		note("%s could not be searched in full.", address)
	}
	if result.Note != "" {
		note("%s", result.Note)
	}
}
