// Bench measures the built inseam binary from outside, beside its peers, and says which targets
// are met. docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"

	"inseam/indexer/meaning"
)

// options are the command line.
type options struct {
	binary, linux, workload, large string
	relevance, prose, documents    string
	answers                        string
	parts, peers, serve            string
	encoder, models                string
	questions                      int
	out, scratch                   string
	runs                           int
	seed                           uint64
	scale                          float64
	idle                           time.Duration
	command                        string // all of the above, as typed
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, stdout io.Writer) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	if runtime.GOOS != "linux" {
		return errors.New("the benchmark reads /proc, so it needs Linux")
	}
	chosen, err := chooseParts(o)
	if err != nil {
		return err
	}
	b, err := newBench(ctx, o)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.root)
	return b.runParts(ctx, chosen, stdout)
}

func parseOptions(args []string) (options, error) {
	o := options{command: strings.Join(append([]string{"go run ./cmd/bench"}, args...), " ")}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.StringVar(&o.binary, "inseam", "", "the `binary` to measure (default: build ./cmd/inseam)")
	flags.StringVar(&o.linux, "linux", "", "an unpacked Linux source `tree`, from which both workloads are laid out")
	flags.StringVar(&o.workload, "workload", "", "a ready standard workload: a `directory` with docs/ and queries.txt")
	flags.StringVar(&o.large, "large", "", "a ready large workload: a `directory` with docs/ and queries.txt")
	flags.StringVar(&o.relevance, "relevance", "", "a `directory` of judged collections in BEIR's layout")
	flags.StringVar(&o.answers, "answers", "", "a `directory` of questions on long documents, with judged answers")
	flags.StringVar(&o.prose, "prose", "scifact", "the `collection` that the parts prose and meaning time")
	flags.StringVar(&o.documents, "documents", "", "a `directory` with PDFs")
	flags.StringVar(&o.parts, "parts", "", "the `parts` to run, with commas (default: each whose input is given)")
	flags.StringVar(&o.peers, "peers", "fts5,tantivy,opensearch", "the `peers` to run and the paths of other builds of inseam, with commas, or none")
	flags.StringVar(&o.serve, "serve", "", "further `flags` for inseam serve, with spaces")
	flags.StringVar(&o.encoder, "encoder", meaning.DefaultEncoder, "the `model` for the parts with meaning, by its name on Hugging Face")
	flags.StringVar(&o.models, "models", filepath.Join(os.TempDir(), "inseam-models"), "the `directory` that keeps the models between runs")
	flags.IntVar(&o.questions, "questions", 0, "ask only so many of each collection in the part fused (default: all)")
	flags.StringVar(&o.out, "out", "", "write results.json, .md and .svg to this `directory`, keeping its other parts")
	flags.StringVar(&o.scratch, "scratch", os.TempDir(), "the `directory` for copies and stores: on a real disk, and open to all users")
	flags.IntVar(&o.runs, "runs", 1, "how often the parts marked * are run")
	flags.Uint64Var(&o.seed, "seed", 1, "picks the queries from --linux, the identifiers for grep and the made-up text")
	flags.Float64Var(&o.scale, "scale", 1, "the `share` of each input to use, for a quick trial")
	flags.DurationVar(&o.idle, "idle", 10*time.Second, "how long the server rests before it counts as idle")
	flags.Usage = func() {
		fmt.Fprint(flags.Output(), "Usage: go run ./cmd/bench [flags]\n\n", describeParts(), "\nFlags:\n")
		flags.PrintDefaults()
	}
	switch err := flags.Parse(args); {
	case err != nil:
		return o, err
	case flags.NArg() > 0:
		return o, fmt.Errorf("unexpected argument %q", flags.Arg(0))
	case o.runs < 1:
		return o, errors.New("--runs must be at least 1")
	case o.idle < time.Millisecond:
		return o, errors.New("--idle must be at least 1ms")
	case !(o.scale > 0 && o.scale <= 1):
		return o, errors.New("--scale must be above 0 and at most 1")
	}
	return o, nil
}
