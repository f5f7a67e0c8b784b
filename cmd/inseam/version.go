package main

import (
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"inseam/storage"
)

// version is set for a release, by -ldflags "-X main.version=…".
var version string

func buildVersion() string {
	if version != "" {
		return version
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}

func versionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Example: "  inseam version --json", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			result := map[string]any{"version": buildVersion(), "go": runtime.Version(), "platform": platform, "storeFormat": storage.Format()}
			return a.print(result, func(p *page) {
				p.line("inseam %s (%s, %s, store format %d)", buildVersion(), runtime.Version(), platform, storage.Format())
			})
		},
	}
}
