package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"inseam/api"
	"inseam/api/control"
	"inseam/api/ops"
	"inseam/cmd/inseam/node"
	"inseam/hostsync"
	"inseam/indexer/meaning"
	"inseam/storage"
	"inseam/storage/model"
)

func serveCommand(a *app) *cobra.Command {
	var (
		front    front
		cluster  clusterFlags
		models   meaning.Settings
		writable bool
	)
	cmd := &cobra.Command{
		Use:   "serve [FOLDER...]",
		Short: "Serve folders, and every host added before, to agents",
		Long: "Serve answers at once and syncs meanwhile. Each folder becomes a host, read-only unless --writable,\n" +
			"and is served again by later runs until `inseam host remove`.",
		Example: "  inseam serve ~/Documents ~/Notes\n  inseam serve --writable ~/Notes\n  inseam serve --public-url https://inseam.example.org",
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(cmd *cobra.Command, folders []string) (err error) {
			if err := front.check(cmd.Flags(), a.data, a.log); err != nil {
				return err
			}
			if a.node.Cluster, err = cluster.config(cmd.Flags()); err != nil {
				return err
			}
			if a.node.Meaning.Settings, err = models.Resolve(); err != nil {
				return model.Invalid.Errorf("%w", err)
			}
			return a.serve(cmd.Context(), &front, folders, writable)
		},
	}
	cmd.Flags().BoolVar(&writable, "writable", false, "let agents that were granted write change these folders")
	a.node.PadQuota = hostsync.DefaultPadQuota
	cmd.Flags().Var((*byteSize)(&a.node.PadQuota), "pad-quota", "the most that one agent's pad folder may hold")
	front.addFlags(cmd.Flags())
	cluster.addFlags(cmd.Flags())
	addMeaningFlags(cmd.Flags(), &models)
	return cmd
}

func (a *app) serve(ctx context.Context, f *front, folders []string, writable bool) (err error) {
	if err := cmp.Or(checkFolders(folders, a.data), node.CheckOwner(a.data)); err != nil {
		return err
	}
	a.node.Create, a.node.Serving = true, true
	var n *node.Node
	_, closeAll, err := control.TakeOver(ctx, a.data, func() (_ *control.Backend, _ func() error, err error) {
		if n, err = node.Open(a.node); err != nil {
			return nil, nil, err
		}
		return &n.Backend, n.Close, nil
	})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, closeAll()) }()
	listener, err := node.Listen(f.listen)
	if err != nil {
		return err
	}
	caller, hosts, err := n.AddFolders(ctx, a.as, folders, writable)
	if err == nil {
		err = n.Serve(f.Front, listener)
	}
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	holder, err := control.Hold(&n.Backend, n.Origin)
	if err != nil {
		return err
	}
	n.OnClose(func() error {
		drain, cancel := context.WithTimeout(context.Background(), api.DrainWait)
		defer cancel()
		return holder.Close(drain)
	})
	if err := a.welcome(ctx, n, hosts); err != nil {
		return err
	}
	a.log.Info("listening", "address", listener.Addr().String(), "url", n.Origin, "version", buildVersion())
	a.showProgress(ctx, func() []ops.HostInfo {
		all, _ := n.Ops.Hosts.List(ctx, caller, ops.HostsInput{})
		return slices.DeleteFunc(all.Hosts, func(h ops.HostInfo) bool { return h.State != "syncing" })
	})
	if states, documents := n.Ops.Upkeep.Totals(); ctx.Err() == nil && states["syncing"] == 0 {
		a.log.Info("first sync ended", "indexed", documents.Indexed, "nameOnly", documents.NameOnly, "failed", documents.Failed, "skipped", documents.Skipped)
	}
	a.watchMeaning(ctx, n, caller)
	<-ctx.Done()
	a.log.Info("shutting down")
	return nil
}

// checkFolders makes the paths absolute, and refuses a mistyped one before a
// store is made for it. In a store that exists, a missing folder may be a host that is off.
func checkFolders(folders []string, data string) (err error) {
	for i, folder := range folders {
		if folders[i], err = filepath.Abs(folder); err != nil {
			return err
		}
		switch info, err := os.Stat(folder); {
		case err == nil && !info.IsDir():
			return model.Invalid.Errorf("%s is a file; name the folder that holds it", folder)
		case err != nil && !storage.Exists(data):
			return model.NotFound.Errorf("the folder cannot be served: %w", err)
		}
	}
	return nil
}
