package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"inseam/cmd/bench/report"
)

// part is a group of measures that share a setup.
type part struct {
	name, title string
	needs       input
	repeated    bool // --runs applies
	run         func(context.Context, *trial) error
}

var parts = []part{
	{"search", "Sync, search, write and disk", needStandard, true, measureSearch},
	{"folder", "A live folder", needStandard, true, measureFolder},
	{"large", "The large workload", needLarge, false, measureLarge},
	{"filters", "Filters and sorting on the large workload", needLarge, false, measureFilters},
	{"mail", "200,000 mails", needStandard, false, measureMail},
	{"hosts", "The same documents over 1,000 hosts", needStandard, false, measureManyHosts},
	{"ranking", "Ranking", needRelevance, false, measureRanking},
	{"answers", "Answers in the first reply", needAnswers, false, measureAnswers},
	{"fused", "Ranking with meaning, on held-out queries", needRelevance, false, measureFusedRanking},
	{"best", "Answers with meaning, on held-out questions", needAnswers, false, measureBestAnswers},
	{"meaning", "With meaning", needRelevance, false, measureMeaning},
	{"yielding", "A first sync with meaning", needStandard, true, measureYielding},
	{"pdf", "PDFs", needDocuments, false, measurePDFs},
	{"prose", "Prose", needRelevance, false, measureProse},
	{"log", "A 60 MB log", needStandard, false, measureLongLog},
	{"files", "200,000 tiny files", needStandard, false, measureManyFiles},
}

// input names the flags that a part cannot do without.
type input string

const (
	needStandard  input = "--linux or --workload"
	needLarge     input = "--linux, or --large and --workload"
	needRelevance input = "--relevance"
	needAnswers   input = "--answers"
	needDocuments input = "--documents"
)

func (o options) has(in input) bool {
	return map[input]bool{
		needStandard:  o.linux != "" || o.workload != "",
		needLarge:     o.linux != "" || o.workload != "" && o.large != "",
		needRelevance: o.relevance != "",
		needAnswers:   o.answers != "",
		needDocuments: o.documents != "",
	}[in]
}

func describeParts() string {
	text := "Parts:\n"
	for _, p := range parts {
		if p.repeated {
			p.name += "*"
		}
		text += fmt.Sprintf("  %-8s %s (%s)\n", p.name, p.title, p.needs)
	}
	return text
}

func chooseParts(o options) ([]part, error) {
	if o.parts == "" {
		chosen := slices.DeleteFunc(slices.Clone(parts), func(p part) bool { return !o.has(p.needs) })
		if len(chosen) == 0 {
			return nil, errors.New("nothing to measure: give --linux, --workload, --relevance, --answers or --documents")
		}
		return chosen, nil
	}
	var chosen []part
	for name := range strings.SplitSeq(o.parts, ",") {
		i := slices.IndexFunc(parts, func(p part) bool { return p.name == name })
		if i < 0 {
			return nil, fmt.Errorf("no part is named %q\n%s", name, describeParts())
		}
		if !o.has(parts[i].needs) {
			return nil, fmt.Errorf("the part %s needs %s", name, parts[i].needs)
		}
		chosen = append(chosen, parts[i])
	}
	return chosen, nil
}

// runParts prints and saves each part as it ends. A part that fails does not stop the others.
func (b *bench) runParts(ctx context.Context, chosen []part, stdout io.Writer) (err error) {
	results := &report.Report{}
	if b.out != "" {
		if results, err = report.Load(b.out); err != nil {
			return err
		}
	}
	results.Machine = describeMachine()
	fmt.Fprintln(stdout, results.Machine)
	var failed []string
	for _, p := range chosen {
		section := b.runPart(ctx, p)
		fmt.Fprintf(stdout, "\n%s", section.Markdown())
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if len(section.Errors) > 0 {
			failed = append(failed, p.name)
		}
		results.Put(section)
		if b.out != "" {
			if err := results.Save(b.out); err != nil {
				return err
			}
		}
	}
	if len(failed) > 0 {
		return fmt.Errorf("failed: %s", strings.Join(failed, ", "))
	}
	return nil
}

func (b *bench) runPart(ctx context.Context, p part) *report.Section {
	section := &report.Section{Part: p.name, Title: p.title, Command: b.command}
	start := time.Now()
	for run := 1; run == 1 || p.repeated && run <= b.runs && ctx.Err() == nil; run++ {
		fmt.Fprintf(os.Stderr, "%s %s, run %d\n", time.Now().Format(time.TimeOnly), p.name, run)
		t := &trial{bench: b, section: section, run: run}
		if err := errors.Join(p.run(ctx, t), t.close()); err != nil {
			section.Errors = append(section.Errors, err.Error())
		}
	}
	section.Seconds = int(time.Since(start).Seconds())
	return section
}
