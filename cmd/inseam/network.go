package main

import (
	"github.com/spf13/cobra"

	"inseam/api/control"
)

func networkCommand(a *app) *cobra.Command {
	var force bool
	remove := &cobra.Command{
		Use: "remove ID", Short: "Remove a network with its hosts, pad and tokens", Example: "  inseam network remove work", Args: cobra.ExactArgs(1),
		ValidArgsFunction: completer(a, control.NetworkList, &control.None{}, func(n control.Network) string { return n.ID }),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := control.NetworkRemove.Do(cmd.Context(), a.client, control.NetworkRemoval{Name: args[0], Force: force})
			return a.done("Removed", args[0], err)
		},
	}
	remove.Flags().BoolVar(&force, "force", false, "remove it even if its pad has documents")
	return parent("network", "Manage networks: sets of hosts and the people who share them", remove,
		&cobra.Command{
			Use: "add ID", Short: "Add a network", Example: "  inseam network add work",
			Args: cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
			RunE: func(cmd *cobra.Command, args []string) error {
				return show(cmd.Context(), a, control.NetworkAdd, a.named(args[0]), func(p *page, network control.Network) { p.line("Added %s.", network.ID) })
			},
		},
		&cobra.Command{
			Use: "list", Short: "List networks", Example: "  inseam network list", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return showAll(cmd.Context(), a, control.NetworkList, control.None{}, "networks", []any{"ID", "HOSTS", "MEMBERS"},
					func(n control.Network) []any { return []any{n.ID, n.Hosts, n.Members} })
			},
		},
	)
}
