// Command inseam serves a person's documents to their AI agents, and manages
// that server.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"inseam/indexer/extract"
	"inseam/storage/model"
)

func main() {
	extract.RunWorker()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// A second interrupt ends the process at once.
	context.AfterFunc(ctx, stop)
	// A reader that leaves, as head does, must not kill a holder of the store.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	os.Exit(run(ctx, os.Args[1:]))
}

// The exit codes.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
	exitBrokenPipe  = 141
)

var exitCodes = map[model.ErrorKind]int{
	model.Unavailable: exitFailed, model.Invalid: exitUsage, model.TooLarge: exitUsage,
	model.NotFound: 3, model.Forbidden: 4, model.Conflict: 5,
}

func run(ctx context.Context, args []string) int {
	a := &app{out: os.Stdout}
	root := rootCommand(a)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)
	err = errors.Join(err, a.close())
	switch kind, known := errors.AsType[model.ErrorKind](err); {
	case err == nil:
		return 0
	case errors.Is(err, syscall.EPIPE):
		return exitBrokenPipe
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		return exitInterrupted
	case !a.started:
		fmt.Fprintf(os.Stderr, "inseam: %s\nSee `%s --help`.\n", printable(err.Error()), cmd.CommandPath())
		return exitUsage
	case known:
		fmt.Fprintf(os.Stderr, "inseam: %s\n", printable(model.Describe(err)))
		return exitCodes[kind]
	}
	fmt.Fprintf(os.Stderr, "inseam: %s\n", printable(err.Error()))
	return exitFailed
}
