package main

import (
	"github.com/spf13/cobra"

	"inseam/api/control"
)

func memberCommand(a *app) *cobra.Command {
	return parent("member", "Manage who is in a network", memberAddCommand(a),
		&cobra.Command{
			Use: "list", Short: "List a network's members", Example: "  inseam member list --network work", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return showAll(cmd.Context(), a, control.MemberList, a.as, "members", []any{"NAME", "OWNER", "SEES", "WRITES"},
					func(m control.Member) []any { return []any{m.Name, m.Owner, m.Hosts, m.Write} })
			},
		},
		&cobra.Command{
			Use: "remove NAME", Short: "Take a person out of a network, with their tokens and private hosts", Example: "  inseam member remove guest",
			Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeUsers(),
			RunE: func(cmd *cobra.Command, args []string) error {
				_, err := control.MemberRemove.Do(cmd.Context(), a.client, a.named(args[0]))
				return a.done("Removed", args[0], err)
			},
		},
	)
}

func memberAddCommand(a *app) *cobra.Command {
	var (
		in    control.NewMember
		owner bool
	)
	cmd := &cobra.Command{
		Use: "add NAME", Aliases: []string{"set"},
		Short:   "Let a person into a network, or change what a member reaches",
		Example: "  inseam member add guest\n  inseam member add guest --network work --hosts wiki,specs --write-hosts specs",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeUsers(),
		RunE: func(cmd *cobra.Command, args []string) error {
			in.Named, in.Owner = a.named(args[0]), given(cmd.Flags(), "owner", owner)
			return show(cmd.Context(), a, control.MemberAdd, in, func(p *page, member control.Member) {
				p.line("%s sees %s and writes %s.", member.Name, describe(member.Hosts), describe(member.Write))
			})
		},
	}
	a.addHostsFlag(cmd, &in.Hosts, "hosts", "the shared `hosts` that they see (default: all, and later ones)")
	a.addHostsFlag(cmd, &in.Write, "write-hosts", "the shared `hosts` that they may write (default: the pad)")
	cmd.Flags().BoolVar(&owner, "owner", false, "let them manage the network's shared hosts and members; =false ends that")
	return cmd
}
