package main

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"inseam/api/ops"
	"inseam/indexer/schema"
	"inseam/query"
	"inseam/storage/model"
)

func searchCommand(a *app) *cobra.Command {
	var in ops.SearchInput
	cmd := &cobra.Command{
		Use:   "search [WORDS...]",
		Short: "Find documents by their words and meaning",
		Long: `Documents are ranked, and need not have every word. A "quoted phrase" is required, and a word ending in * is a prefix.

field:value and -field:value are filters: type, from, to, thread, has:attachment, author, tag,
linksto, defines, and the keys of front matter. With a filter or --sort, no words are needed.
Put -- before a filter that starts with a minus.`,
		Example: "  inseam search quarterly budget\n  inseam search '\"write buffer\"' --hosts code --path '*.go'\n" +
			"  inseam search from:ada lease --sort newest\n  inseam search -- tag:client -status:done\n" +
			"  inseam search invoice --modified-after 2026-01-01 --json",
		Args: cobra.ArbitraryArgs, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, words []string) error {
			in.Q = joinQuery(words)
			result, err := callTool[ops.SearchResult](cmd.Context(), a, "search", in)
			if err != nil {
				return err
			}
			return a.print(result, func(p *page) { showHits(p, result, in.Sort != "" || result.Filters != nil || in.Q == "") })
		},
	}
	flags := cmd.Flags()
	a.addHostsFlag(cmd, &in.Hosts, "hosts", "search only these `hosts`")
	flags.StringVar(&in.Mode, "mode", "", "words, hybrid (also by meaning) or best (then reranked); by default the highest that is ready")
	flags.StringVar(&in.Sort, "sort", "", "relevance, newest or oldest")
	flags.IntVarP(&in.TopK, "top-k", "n", 10, "how many hits, up to 100")
	flags.IntVar(&in.Offset, "offset", 0, "how many hits to skip")
	flags.IntVar(&in.MaxChars, "max-chars", 0, "how many `characters` all snippets may have (default 400 for each hit)")
	addPathFlags(cmd, &in.Path, &in.NotPath)
	flags.StringVar(&in.Exclude, "without", "", "leave out documents that have any of these `words`")
	flags.StringVar(&in.ModifiedAfter, "modified-after", "", "only documents changed since this `date` or time")
	flags.StringVar(&in.ModifiedBefore, "modified-before", "", "only documents last changed before this `date` or time")
	return cmd
}

// spacedFilter is what a shell leaves of from:"Ada Lovelace".
var spacedFilter = regexp.MustCompile(`^(-?\pL[\pL\pN_.-]*):([^\s":][^":]*\s[^":]*)$`)

// joinQuery makes one query of some arguments. Among several, a filter's value is all the
// rest of its argument. A single one is a whole query, as a tool would get it.
func joinQuery(words []string) string {
	for i := 0; len(words) > 1 && i < len(words); i++ {
		words[i] = spacedFilter.ReplaceAllString(words[i], `$1:"$2"`)
	}
	return strings.Join(words, " ")
}

func addPathFlags(cmd *cobra.Command, path, notPath *string) {
	cmd.Flags().StringVar(path, "path", "", "only this name at any depth, or with a slash this `glob` from the host's root")
	cmd.Flags().StringVar(notPath, "not-path", "", "leave out this name or `glob`")
}

// searchNotes says how the hits differ from all that was asked for.
func searchNotes(result ops.SearchResult) (notes []string) {
	for _, word := range result.Unmatched {
		if word.DidYouMean != "" {
			notes = append(notes, fmt.Sprintf("No document has %q; also searched for %q.", word.Word, word.DidYouMean))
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
	if result.NextOffset > 0 {
		notes = append(notes, fmt.Sprintf("More hits did not fit; go on with --offset %d.", result.NextOffset))
	}
	return notes
}

func showHits(p *page, result ops.SearchResult, dated bool) {
	for _, text := range searchNotes(result) {
		note("%s", text)
	}
	for _, hit := range result.Hits {
		p.row(hit.Address)
		showFields(p, hit.Meta, dated)
		where := hit.Title + ", "
		for _, passage := range hit.AllPassages() {
			showPassage(p, where, passage)
			where = ""
		}
		p.line("")
	}
}

// showFields shows a hit's fields as the filters that find it, after its time if that matters.
func showFields(p *page, meta ops.HitMeta, dated bool) {
	var parts []string
	if dated || meta.From != "" {
		parts = append(parts, meta.Modified.Local().Format("2006-01-02 15:04"))
	}
	fields := model.Fields("").With(schema.From, meta.From).With(schema.Thread, meta.Thread).With(schema.Author, meta.Author).With(schema.Tag, meta.Tags...)
	for name, value := range fields.All() {
		parts = append(parts, query.Filter{Field: name, Value: value}.String())
	}
	if parts != nil {
		p.line("  %s", strings.Join(parts, "  "))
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
