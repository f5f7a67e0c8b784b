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
		Short: "Find documents by their words and meaning",
		Long:  `Documents are ranked, and need not have every word. A "quoted phrase" is required, and a word ending in * is a prefix.`,
		Example: "  inseam search quarterly budget\n  inseam search '\"write buffer\"' --hosts code --path '*.go'\n" +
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
	flags.StringVar(&in.Mode, "mode", "", "words, hybrid (also by meaning) or best (then reranked); by default the highest that is ready")
	flags.IntVarP(&in.TopK, "top-k", "n", 10, "how many hits, up to 100")
	flags.IntVar(&in.Offset, "offset", 0, "how many hits to skip")
	flags.IntVar(&in.MaxChars, "max-chars", 0, "how many `characters` all snippets may have (default 400 for each hit)")
	addPathFlags(cmd, &in.Path, &in.NotPath)
	flags.StringVar(&in.Exclude, "without", "", "leave out documents that have any of these `words`")
	flags.StringVar(&in.ModifiedAfter, "modified-after", "", "only documents changed since this `date` or time")
	flags.StringVar(&in.ModifiedBefore, "modified-before", "", "only documents last changed before this `date` or time")
	return cmd
}

func addPathFlags(cmd *cobra.Command, path, notPath *string) {
	cmd.Flags().StringVar(path, "path", "", "only this name at any depth, or with a slash this `glob` from the host's root")
	cmd.Flags().StringVar(notPath, "not-path", "", "leave out this name or `glob`")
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
		p.row(hit.Address)
		showPassage(p, hit.Title+", ", ops.Passage{Snippet: hit.Snippet, Line: hit.Meta.Line, Page: hit.Meta.Page, Section: hit.Meta.Section, Header: hit.Meta.Header})
		for _, further := range hit.Passages {
			showPassage(p, "", further)
		}
		p.line("")
	}
}

func showPassage(p *page, where string, passage ops.Passage) {
	if passage.Page > 0 {
		where += fmt.Sprintf("page %d, ", passage.Page)
	} else if passage.Line > 0 {
		where += fmt.Sprintf("line %d, ", passage.Line)
	}
	p.line("  %s", strings.TrimSuffix(where+passage.Section, ", "))
	for _, text := range []string{passage.Header, passage.Snippet} {
		if text != "" {
			p.line("    %s", strings.Join(strings.Fields(text), " "))
		}
	}
}
