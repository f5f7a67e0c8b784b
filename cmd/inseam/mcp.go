package main

import (
	"context"
	"errors"
	"io"
	"net"
	"os"

	"github.com/spf13/cobra"

	"inseam/api/control"
	"inseam/api/mcp"
	"inseam/cmd/inseam/node"
)

func mcpCommand(a *app) *cobra.Command {
	var (
		grant control.NewGrant
		front front
	)
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve the tools on standard input and output, for a desktop client",
		Long: "Mcp acts as a grant of the given name, which `inseam token list` shows. Several can run at once.\n" +
			"If no server runs, one of them is the server, until it ends or `inseam serve` starts.",
		Example: "  inseam mcp\n  inseam mcp --name editor --scopes search,read,write --hosts notes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			grant.As = a.as
			a.client = control.NewClient(a.data, func() (*control.Backend, func() error, error) { return a.openStandIn(&front) })
			return a.relay(cmd.Context(), grant)
		},
	}
	cmd.Flags().StringVar(&grant.Name, "name", "desktop", "the grant's `name`, which also names its pad folder")
	cmd.Flags().StringVar(&front.listen, "listen", defaultListen, "the `address` to listen on while no other server runs; a free port if that is taken")
	a.addGrantFlags(cmd, &grant)
	return cmd
}

// openStandIn opens the store as a server that makes way for `inseam serve`.
func (a *app) openStandIn(f *front) (*control.Backend, func() error, error) {
	n, err := node.Open(a.node)
	if err != nil {
		return nil, nil, err
	}
	listener, err := net.Listen("tcp", f.listen)
	if err != nil {
		listener, err = node.Listen("127.0.0.1:0")
	}
	if err == nil {
		err = n.Serve(f.Front, listener)
	}
	if err != nil {
		return nil, nil, errors.Join(err, n.Close())
	}
	return &n.Backend, n.Close, nil
}

func (a *app) relay(ctx context.Context, grant control.NewGrant) error {
	ref, err := control.LocalGrant.Do(ctx, a.client, grant)
	if err != nil {
		return err
	}
	leave := meanwhile(ctx, func(stay context.Context) {
		if _, err := control.Stay.Do(stay, a.client, control.None{}); stay.Err() == nil {
			a.log.Error("hosts are not kept in sync until the next call", "error", err)
		}
	})
	defer leave()
	return mcp.Relay(ctx, os.Stdin, a.out, func(ctx context.Context, message []byte, out io.Writer) error {
		return control.MCP.Do(ctx, a.client, ref, message, out)
	})
}
