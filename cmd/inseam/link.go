package main

import (
	"cmp"
	"os"
	"strings"
	"sync"

	"github.com/spf13/cobra"

	"inseam/api"
	"inseam/hostsync/guard"
	"inseam/hostsync/kinds/device"
	"inseam/oauth/protocol"
	"inseam/storage/model"
)

var errURLFirst = model.Invalid.Errorf("give the server's URL first, such as https://inseam.example.org, and then the folders")

func linkCommand(a *app) *cobra.Command {
	var client device.Client
	cmd := &cobra.Command{
		Use:   "link URL FOLDER...",
		Short: "Make this computer's folders hosts of a server elsewhere",
		Long: "Link prints an address at which you approve the folders once, and then keeps them in sync until it is stopped.\n" +
			"Run again, it resumes without asking. The server searches the folders even while this computer is off.",
		Example: "  inseam link https://inseam.example.org ~/Documents ~/Notes\n  inseam link https://inseam.example.org ~/Notes --writable --exclude 'journal/'",
		Args:    cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if strings.Contains(args[len(args)-1], "://") {
				return errURLFirst
			}
			if client.Server, err = linkOrigin(args[0]); err != nil {
				return err
			}
			hostname, _ := os.Hostname()
			hostname, _, _ = strings.Cut(hostname, ".")
			client.Name, client.Folders = cmp.Or(client.Name, hostname, "device"), args[1:]
			client.DataDir, client.Log = a.data, a.log
			a.narrate(&client)
			return client.Run(cmd.Context())
		},
	}
	flags := cmd.Flags()
	flags.BoolVar(&client.Writable, "writable", false, "let agents that were granted write change these folders")
	flags.StringVar(&client.Name, "name", "", "the `name` under which this computer is approved (default: its host name)")
	flags.StringArrayVar(&client.Include, "include", nil, "share only paths that match this `glob`; may be repeated")
	flags.StringArrayVar(&client.Exclude, "exclude", nil, "keep paths that match this `glob` on this computer; may be repeated")
	return cmd
}

// narrate has a client print its progress. A closed output does not end the link.
func (a *app) narrate(client *device.Client) {
	var printing sync.Mutex
	say := func(result map[string]string, forPeople func(*page)) {
		printing.Lock()
		defer printing.Unlock()
		_ = a.print(result, forPeople)
	}
	client.Ask = func(url, code string) {
		say(map[string]string{"url": url, "code": code}, func(p *page) {
			p.line("To link this computer, open this address and check that it shows the code %s:", code)
			p.row("", url)
		})
	}
	client.Linked = func(folder, prefix string) {
		address, _, _ := model.ParsePrefix(prefix, "") // It is only shown.
		say(map[string]string{"folder": folder, "host": address.Host, "prefix": prefix}, func(p *page) {
			p.line("Linked %s as %s (%s)", folder, prefix, map[bool]string{true: "writable", false: "read-only"}[client.Writable])
		})
	}
}

// linkOrigin reads a server's URL as people have it: bare, or as agents are given it.
func linkOrigin(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	u, err := api.ParsePublicURL(strings.TrimSuffix(strings.TrimRight(text, "/"), protocol.MCPPath))
	if err != nil {
		return "", errURLFirst
	}
	if u.Scheme == "http" && !guard.IsLoopback(u.Hostname()) {
		return "", model.Invalid.Errorf("plain http would show your files to the network; use https://%s", u.Host)
	}
	return u.String(), nil
}
