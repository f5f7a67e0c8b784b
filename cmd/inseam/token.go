package main

import (
	"time"

	"github.com/spf13/cobra"

	"inseam/api/control"
)

func tokenCommand(a *app) *cobra.Command {
	return parent("token", "Make, list and revoke API tokens", tokenCreateCommand(a),
		&cobra.Command{
			Use: "list", Short: "List tokens and approved agents", Example: "  inseam token list", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return showAll(cmd.Context(), a, control.TokenList, a.as, "tokens", []any{"NAME", "KIND", "SCOPES", "HOSTS", "WRITES", "EXPIRES", "LAST USED"},
					func(t control.Token) []any {
						return []any{t.Name, t.Kind, t.Scopes, t.Hosts, t.Write, t.Expires, t.Used}
					})
			},
		},
		&cobra.Command{
			Use: "revoke NAME", Short: "Revoke every token or agent of this name", Example: "  inseam token revoke nightly", Args: cobra.ExactArgs(1),
			ValidArgsFunction: completer(a, control.TokenList, &a.as, func(t control.Token) string { return t.Name }),
			RunE: func(cmd *cobra.Command, args []string) error {
				_, err := control.TokenRevoke.Do(cmd.Context(), a.client, a.named(args[0]))
				return a.done("Revoked", args[0], err)
			},
		},
	)
}

func tokenCreateCommand(a *app) *cobra.Command {
	var (
		grant control.NewGrant
		life  lifetime
	)
	cmd := &cobra.Command{
		Use:     "create NAME",
		Short:   "Make a token and print it, this once",
		Example: "  inseam token create nightly\n  inseam token create editor --scopes search,read,write --hosts notes --expires 30d",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			grant.Named, grant.Life = a.named(args[0]), time.Duration(life)
			return show(cmd.Context(), a, control.TokenCreate, grant, func(p *page, token control.Token) { p.row(token.Token) })
		},
	}
	a.addGrantFlags(cmd, &grant)
	cmd.Flags().Var(&life, "expires", "how long the token lasts, such as 12h or 30d")
	return cmd
}

func (a *app) addGrantFlags(cmd *cobra.Command, grant *control.NewGrant) {
	cmd.Flags().StringSliceVar(&grant.Scopes, "scopes", []string{"search", "read"}, "some of the `scopes` search, read and write; \"\" for the pad folder alone")
	a.addHostsFlag(cmd, &grant.Hosts, "hosts", "the `hosts` to reach (default: all, and later ones)")
	a.addHostsFlag(cmd, &grant.Write, "write-hosts", "the `hosts` on which the write scope holds (default: all that are writable)")
	_ = cmd.RegisterFlagCompletionFunc("scopes", cobra.FixedCompletions([]string{"search", "read", "write"}, cobra.ShellCompDirectiveNoFileComp)) // The flag exists.
}
