package main

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"inseam/api/control"
	"inseam/api/ops"
	"inseam/cmd/inseam/node"
	"inseam/indexer/meaning"
	"inseam/storage/wait"
)

// meaningFromEnvironment is the choice of a command that has no flags for models.
func meaningFromEnvironment() node.Meaning {
	get := func(flag string) string { return os.Getenv(variable(flag)) }
	return node.Meaning{
		Settings: meaning.Settings{Encoder: get("meaning"), URL: get("meaning-url"), Reranker: get("reranker"), Cache: get("models")},
		Key:      os.Getenv(secretVariable("meaning-key")),
	}
}

func addMeaningFlags(flags *pflag.FlagSet, s *meaning.Settings) {
	flags.StringVar(&s.Encoder, "meaning", "", "the `model` for search by meaning: off, a folder, or a name on Hugging Face (default: "+meaning.DefaultEncoder+")")
	flags.StringVar(&s.URL, "meaning-url", "", "have the OpenAI-style embeddings server at this `URL` run that model; its key is $"+secretVariable("meaning-key"))
	flags.StringVar(&s.Reranker, "reranker", "", "the `model` that reranks, given in the same ways (default: "+meaning.DefaultReranker+")")
	flags.StringVar(&s.Cache, "models", "", "the `folder` for downloaded models (default: inseam-models in your cache folder)")
}

// meaningStep is what search by meaning is waiting for.
type meaningStep struct {
	label       string
	done, total int64
}

// stepOf returns the download that is under way, or else how far the embedding of some hosts has come.
func stepOf(state ops.MeaningState, hosts []ops.HostInfo) meaningStep {
	if d := state.Download; d != nil {
		return meaningStep{fmt.Sprintf("Downloading %s (%d MB)", d.Model, d.Total/1e6), d.Done, d.Total}
	}
	step := meaningStep{label: "Embedding for search by meaning"}
	for _, h := range hosts {
		if h.Meaning != nil {
			step.done, step.total = step.done+int64(*h.Meaning*float64(1000*h.Items)), step.total+1000*h.Items
		}
	}
	return step
}

// showMeaning shows downloads and embedding, until ctx ends or next says that all is done.
// Embedding can take hours, so without a terminal it gets a line for each tenth.
func (a *app) showMeaning(ctx context.Context, next func() (step meaningStep, more bool)) {
	terminal := isTerminal(os.Stderr) && !a.logJSON
	defer stderr.removeBar()
	for last := (meaningStep{}); wait.For(ctx, 3*barEvery) == nil; {
		step, more := next()
		if !more {
			return
		}
		if step.label != last.label {
			stderr.removeBar()
		}
		if step.total == 0 {
			continue
		}
		tenths := meaningStep{step.label, 10 * step.done / step.total, 10}
		switch {
		case terminal:
			stderr.draw(step.label, step.done, step.total)
		case tenths == last:
		case a.logJSON:
			a.log.Info("preparing search by meaning", "step", step.label, "percent", 10*tenths.done)
		default:
			note("%s: %d%%", step.label, 10*tenths.done)
		}
		last = tenths
	}
}

// watchMeaning shows a new server's progress until its hosts are embedded.
func (a *app) watchMeaning(ctx context.Context, n *node.Node, caller ops.Caller) {
	a.showMeaning(ctx, func() (meaningStep, bool) {
		all, _ := n.Ops.Hosts.List(ctx, caller, ops.HostsInput{})
		step := stepOf(all.MeaningState, all.Hosts)
		if all.Download == nil && (all.Loading || all.MeaningNote != "" && step.done == 0) {
			return meaningStep{}, all.Loading // The log tells of a failure.
		}
		return step, step.done < step.total || all.Loading
	})
}

// awaitMeaning waits for a host's vectors, and shows their progress meanwhile.
func (a *app) awaitMeaning(ctx context.Context, host control.Named) (ops.HostInfo, error) {
	stop := meanwhile(ctx, func(watch context.Context) {
		a.showMeaning(watch, func() (meaningStep, bool) {
			info, err := control.HostStatus.Do(watch, a.client, host)
			return stepOf(info.MeaningState, []ops.HostInfo{info}), err == nil
		})
	})
	defer stop()
	return control.HostMeaning.Do(ctx, a.client, host)
}

func embedded(h ops.HostInfo) string {
	if h.Meaning == nil {
		return meaning.Off
	}
	return percent(*h.Meaning)
}
