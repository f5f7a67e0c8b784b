package main

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"inseam/api/control"
	"inseam/api/ops"
)

func hostCommand(a *app) *cobra.Command {
	return parent("host", "Add, sync and inspect sources of documents",
		hostAddCommand(a), hostSetCommand(a), hostKindsCommand(a),
		&cobra.Command{
			Use: "list", Short: "List hosts and their state", Example: "  inseam host list", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return show(cmd.Context(), a, control.HostList, a.as, func(p *page, result *ops.HostsResult) {
					p.row("ID", "KIND", "STATE", "DOCUMENTS", "SEARCHABLE", "MEANING", "WRITABLE", "")
					for _, h := range result.Hosts {
						p.row(h.ID, h.Kind, h.State, h.Items, percent(h.Coverage), embedded(h), h.Writable, h.Reason)
					}
					if result.MeaningNote != "" {
						note("%s", result.MeaningNote)
					}
				})
			},
		},
		a.onHost("show", "Show a host, with what was skipped or failed and why", func(ctx context.Context, host control.Named) error {
			return show(ctx, a, control.HostShow, host, showHost)
		}),
		hostSyncCommand(a),
		a.onHost("confirm", "Accept a mass deletion that is held", func(ctx context.Context, host control.Named) error {
			return a.syncWith(ctx, control.HostConfirm, host, false)
		}),
		a.onHost("remove", "Forget a host and its stored text; its files stay where they are", func(ctx context.Context, host control.Named) error {
			_, err := control.HostRemove.Do(ctx, a.client, host)
			return a.done("Removed", host.Name, err)
		}),
	)
}

// onHost returns a command whose one argument is a host's id.
func (a *app) onHost(verb, short string, run func(context.Context, control.Named) error) *cobra.Command {
	return &cobra.Command{
		Use: verb + " ID", Short: short, Example: "  inseam host " + verb + " notes",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeHosts(),
		RunE: func(cmd *cobra.Command, args []string) error { return run(cmd.Context(), a.named(args[0])) },
	}
}

func hostSyncCommand(a *app) *cobra.Command {
	var meaning bool
	cmd := a.onHost("sync", "Sync a host now, and wait until all of it is searchable", func(ctx context.Context, host control.Named) error {
		return a.syncWith(ctx, control.HostSync, host, meaning)
	})
	cmd.Flags().BoolVar(&meaning, "meaning", false, "wait until it is searchable by meaning too")
	return cmd
}

// syncWith makes a call that syncs a host, and shows its progress meanwhile.
func (a *app) syncWith(ctx context.Context, call control.Call[control.Named, ops.HostInfo], host control.Named, meaning bool) error {
	stop := meanwhile(ctx, func(watch context.Context) {
		a.showProgress(watch, func() []ops.HostInfo {
			info, err := control.HostStatus.Do(watch, a.client, host)
			if err != nil {
				return nil
			}
			return []ops.HostInfo{info}
		})
	})
	info, err := call.Do(ctx, a.client, host)
	stop()
	if err == nil && meaning {
		info, err = a.awaitMeaning(ctx, host)
	}
	if err != nil {
		return err
	}
	return a.print(info, func(p *page) { p.line("%s is %s: %s.", info.ID, info.State, summary(info)) })
}

func summary(h ops.HostInfo) string {
	n := h.Counts
	text := fmt.Sprintf("%d %s, %d with text", h.Items, map[bool]string{true: "document", false: "documents"}[h.Items == 1], n.Indexed)
	for i, count := range []int64{n.NameOnly, n.Pending, n.Failed, n.Skipped} {
		if count > 0 {
			text += fmt.Sprintf(", %d %s", count, [...]string{"by name only", "pending", "failed", "skipped"}[i])
		}
	}
	return text
}

// percent rounds down, so that only all of something is 100%.
func percent(share float64) string { return fmt.Sprintf("%.0f%%", math.Floor(100*share)) }

func showHost(p *page, h *ops.HostDetail) {
	p.row("Host", h.ID)
	p.row("Name", h.Name)
	p.row("Kind", h.Kind)
	p.row("Location", h.Location)
	p.row("State", h.State)
	if h.Reason != "" {
		p.row("Reason", h.Reason)
	}
	p.row("Last sync", h.SyncedAt)
	p.row("Documents", summary(h.HostInfo))
	p.row("Searchable", percent(h.Coverage))
	p.row("By meaning", embedded(h.HostInfo), h.MeaningNote)
	p.row("Shared", h.Shared)
	p.row("Writable", h.Writable)
	p.row("Keeps originals", h.KeepOriginals)
	p.row("Shows secrets", h.ShowSecrets)
	p.row("OCR", h.OCR)
	p.row("Include", h.Include)
	p.row("Exclude", h.Exclude)
	for _, name := range slices.Sorted(maps.Keys(h.Options)) {
		p.row("Option "+name, h.Options[name])
	}
	if len(h.Problems) > 0 {
		p.line("")
		p.row("PATH", "WHY IT IS NOT SEARCHABLE")
	}
	for _, problem := range h.Problems {
		p.row(problem.Path, problem.Reason)
	}
}
