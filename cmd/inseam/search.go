package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"inseam/api/ops"
)

func searchCommand(a *app) *cobra.Command {
	var in ops.SearchInput
	cmd := &cobra.Command{
		Use:   "search WORDS...",
		Short: "Find documents by their words",
		Long:  `Documents are ranked, and need not have every word. A "quoted phrase" is required, and a word ending in * is a prefix.`,
		Example: "  inseam search quarterly budget\n  inseam search '\"write buffer\"' --hosts code --path '**/*.go'\n" +
			"  inseam search invoice --modified-after 2026-01-01 --json",
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, words []string) error {
			in.Q = strings.Join(words, " ")
			result, err := callTool[ops.SearchResult](cmd.Context(), a, "search", in)
			if err != nil {
				return err
			}
			return a.print(result, func(p *page) { showHits(p, result) })
		},
	}
	flags := cmd.Flags()
	a.addHostsFlag(cmd, &in.Hosts, "hosts", "search only these `hosts`")
	flags.IntVarP(&in.TopK, "top-k", "n", 10, "how many hits, up to 100")
	flags.IntVar(&in.Offset, "offset", 0, "how many hits to skip")
	flags.StringVar(&in.Path, "path", "", "only paths that match this `glob`")
	flags.StringVar(&in.Exclude, "without", "", "leave out documents that have any of these `words`")
	flags.StringVar(&in.ModifiedAfter, "modified-after", "", "only documents changed since this `date` or time")
	flags.StringVar(&in.ModifiedBefore, "modified-before", "", "only documents last changed before this `date` or time")
	return cmd
}

// searchNotes says how the hits differ from all that was asked for.
func searchNotes(result ops.SearchResult) (notes []string) {
	for _, word := range result.Unmatched {
		if word.DidYouMean != "" {
			notes = append(notes, fmt.Sprintf("No document has %q; searched for %q in its place.", word.Word, word.DidYouMean))
		} else {
			notes = append(notes, fmt.Sprintf("No document has %q.", word.Word))
		}
	}
	for _, h := range result.Hosts {
		if h.Reason != "" {
			notes = append(notes, h.ID+": "+h.Reason)
		} else if h.Coverage < 1 && len(result.Hits) == 0 {
			notes = append(notes, fmt.Sprintf("%s: only %s is searchable; see `inseam host show %[1]s`.", h.ID, percent(h.Coverage)))
		}
	}
	if result.Incomplete {
		notes = append(notes, "Not every document was checked, so there may be more; add a rarer word or a filter.")
	} else if len(result.Hits) == 0 {
		notes = append(notes, strings.TrimSpace("Nothing found. "+result.Note))
	}
	return notes
}

func showHits(p *page, result ops.SearchResult) {
	for _, text := range searchNotes(result) {
		note("%s", text)
	}
	for _, hit := range result.Hits {
		where := ""
		if hit.Meta.Page > 0 {
			where = fmt.Sprintf(", page %d", hit.Meta.Page)
		} else if hit.Meta.Line > 0 {
			where = fmt.Sprintf(", line %d", hit.Meta.Line)
		}
		p.row(hit.Address)
		p.line("  %s%s", hit.Title, where)
		if hit.Snippet != "" {
			p.line("  %s", strings.Join(strings.Fields(hit.Snippet), " "))
		}
		p.line("")
	}
}
