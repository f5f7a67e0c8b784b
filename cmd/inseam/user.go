package main

import (
	"github.com/spf13/cobra"

	"inseam/api/control"
)

func (a *app) completeUsers() cobra.CompletionFunc {
	return completer(a, control.UserList, &control.None{}, func(u control.User) string { return u.Name })
}

func userCommand(a *app) *cobra.Command {
	return parent("user", "Manage the people who can sign in", userAddCommand(a), userResetCommand(a),
		&cobra.Command{
			Use: "list", Short: "List people", Example: "  inseam user list", Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				return showAll(cmd.Context(), a, control.UserList, control.None{}, "users", []any{"NAME", "ADMIN", "CAN SIGN IN", "NETWORKS"},
					func(u control.User) []any { return []any{u.Name, u.Admin, !u.Unclaimed, u.Networks} })
			},
		},
		&cobra.Command{
			Use: "remove NAME", Short: "Remove a person, with their tokens and private hosts", Example: "  inseam user remove guest",
			Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeUsers(),
			RunE: func(cmd *cobra.Command, args []string) error {
				_, err := control.UserRemove.Do(cmd.Context(), a.client, args[0])
				return a.done("Removed", args[0], err)
			},
		},
	)
}

func userAddCommand(a *app) *cobra.Command {
	var admin, fromStdin bool
	cmd := &cobra.Command{
		Use:   "add NAME",
		Short: "Add a person",
		Long: "The first admin who is added becomes the first owner, and owns what the command line made.\n" +
			"Anyone else reaches nothing until `inseam member add`.",
		Example: "  inseam user add me --admin\n  inseam user add guest --password-stdin < password.txt",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			password, err := readPassword(cmd.Context(), fromStdin)
			if err != nil {
				return err
			}
			user, err := control.UserAdd.Do(cmd.Context(), a.client, control.NewUser{Name: args[0], Password: password, Admin: admin})
			if err != nil {
				return err
			}
			if len(user.Networks) == 0 {
				defer note("Let them into a network with: inseam member add %s", user.Name)
			}
			return a.print(user, func(p *page) { p.line("Added %s.", user.Name) })
		},
	}
	cmd.Flags().BoolVar(&admin, "admin", false, "let them add people, networks, and hosts on the server's own disk")
	addPasswordFlag(cmd, &fromStdin)
	return cmd
}

func addPasswordFlag(cmd *cobra.Command, fromStdin *bool) {
	cmd.Flags().BoolVar(fromStdin, "password-stdin", false, "read the password from standard input")
}

func userResetCommand(a *app) *cobra.Command {
	var fromStdin bool
	cmd := &cobra.Command{
		Use: "reset NAME", Aliases: []string{"reset-password", "passwd"},
		Short: "Let a person who is locked out back in",
		Long: "Reset prints a link, good once, at which they choose a new password; with --password-stdin it sets one.\n" +
			"Either removes their authenticator and passkeys and signs them out. Their agents go on working.",
		Example: "  inseam user reset guest\n  inseam user reset guest --password-stdin < password.txt",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeUsers(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			in := control.NewUser{Name: args[0]}
			if fromStdin {
				if in.Password, err = readPassword(cmd.Context(), true); err != nil {
					return err
				}
			}
			link, err := control.UserReset.Do(cmd.Context(), a.client, in)
			if err != nil || fromStdin {
				return a.done("Reset", args[0], err)
			}
			if link[0] == '/' {
				note("No server is running. Start it, and open this path on it:")
			}
			return a.print(map[string]string{"url": link}, func(p *page) { p.row(link) })
		},
	}
	addPasswordFlag(cmd, &fromStdin)
	return cmd
}
