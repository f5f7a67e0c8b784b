package main

import (
	"strings"

	"github.com/spf13/cobra"

	"inseam/api/control"
	"inseam/api/ops"
	"inseam/storage/model"
)

// complete turns a look-up into a completion. Where it fails there is nothing to offer.
func (a *app) complete(names func(cmd *cobra.Command, start string) []string, directive cobra.ShellCompDirective) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, start string) (offers []string, _ cobra.ShellCompDirective) {
		// The flags of the line that is completed were not read when the program started.
		if a.prepare(cmd) == nil {
			for _, name := range names(cmd, start) {
				offers = append(offers, oneLine(name))
			}
		}
		return offers, directive | cobra.ShellCompDirectiveNoFileComp
	}
}

// completer offers the names of what a call lists.
func completer[In, Item any](a *app, list control.Call[In, []Item], in *In, name func(Item) string) cobra.CompletionFunc {
	return a.complete(func(cmd *cobra.Command, _ string) (names []string) {
		items, _ := list.Do(cmd.Context(), a.client, *in)
		for _, item := range items {
			names = append(names, name(item))
		}
		return names
	}, 0)
}

func (a *app) completeHosts() cobra.CompletionFunc {
	return a.complete(func(cmd *cobra.Command, _ string) (names []string) {
		result, err := control.HostList.Do(cmd.Context(), a.client, a.as)
		if err != nil {
			return nil
		}
		for _, h := range result.Hosts {
			names = append(names, h.ID)
		}
		return names
	}, 0)
}

func (a *app) completeAddresses() cobra.CompletionFunc {
	return a.complete(func(cmd *cobra.Command, start string) []string {
		result, _ := callTool[ops.ListResult](cmd.Context(), a, "list", ops.ListInput{Prefix: start, Shallow: true, Limit: 1000})
		offers := addresses(result)
		if !strings.HasPrefix(start, model.Scheme) {
			for i, address := range offers {
				offers[i] = model.ShortAddress(address)
			}
		}
		return offers
	}, cobra.ShellCompDirectiveNoSpace)
}

func (a *app) addHostsFlag(cmd *cobra.Command, hosts *[]string, name, usage string) {
	cmd.Flags().StringSliceVar(hosts, name, nil, usage)
	_ = cmd.RegisterFlagCompletionFunc(name, a.completeHosts()) // The flag exists.
}
