package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"inseam/api/control"
	"inseam/api/ops"
	"inseam/hostsync"
	"inseam/hostsync/source"
)

// hostFlags are what `host add` and `host set` share.
type hostFlags struct {
	name                                  string
	writable, keepOriginals, ocr, private bool
	showSecrets                           bool
	include, exclude, options, secrets    []string
}

func (h *hostFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&h.name, "title", "", "the host's `name` for people (default: its id)")
	flags.BoolVar(&h.writable, "writable", false, "let agents that were granted write change it")
	flags.BoolVar(&h.keepOriginals, "keep-originals", false, "store every file's bytes, to read them while the host is off")
	flags.BoolVar(&h.ocr, "ocr", false, "read scans and pictures, if tesseract is installed")
	flags.BoolVar(&h.showSecrets, "show-secrets", false, "let agents read the keys, tokens and passwords in documents, which are otherwise masked")
	flags.BoolVar(&h.private, "private", false, "hide it from the network's other members (default for those who are not owners)")
	flags.StringArrayVar(&h.include, "include", nil, "sync only paths that match this `glob`; may be repeated")
	flags.StringArrayVar(&h.exclude, "exclude", nil, "skip paths that match this `glob`; may be repeated")
	flags.StringArrayVarP(&h.options, "option", "o", nil, "a setting of the kind, as `NAME=VALUE`; may be repeated")
	flags.StringArrayVar(&h.secrets, "secret-file", nil, "read a credential from a file, as `NAME=PATH`; - is standard input")
}

// spec holds only what was given. known is the host before a change, and empty for a new one.
func (h *hostFlags) spec(cmd *cobra.Command, kind, id, location string, known *ops.HostDetail, ask bool) (spec ops.HostSpec, err error) {
	flags := cmd.Flags()
	blank := func(glob string) bool { return glob == "" }
	spec = ops.HostSpec{
		Kind: kind, ID: id, Title: h.name, Location: location,
		Writable: given(flags, "writable", h.writable), KeepOriginals: given(flags, "keep-originals", h.keepOriginals),
		OCR: given(flags, "ocr", h.ocr), Shared: given(flags, "private", !h.private), ShowSecrets: given(flags, "show-secrets", h.showSecrets),
		Include: given(flags, "include", slices.DeleteFunc(h.include, blank)),
		Exclude: given(flags, "exclude", slices.DeleteFunc(h.exclude, blank)),
	}
	// The server may run in another directory.
	if _, missing := os.Stat(location); location != "" && (kind == "folder" || kind == "git" && missing == nil) {
		if spec.Location, err = filepath.Abs(location); err != nil {
			return spec, err
		}
	}
	if spec.Options, err = pairs("--option", h.options); err != nil {
		return spec, err
	}
	var chosen source.Kind
	for _, k := range hostsync.Kinds() {
		if k.Name == kind {
			chosen = k
		}
	}
	options := map[string]string{}
	maps.Copy(options, known.Options)
	maps.Copy(options, spec.Options)
	if ask && chosen.Authorize != nil && options[source.ClientID] != "" {
		spec.Secrets, err = authorize(cmd.Context(), chosen, cmp.Or(location, known.Location), options, h.secrets)
	} else {
		spec.Secrets, err = gatherSecrets(cmd.Context(), chosen.Settings, h.secrets, ask)
	}
	return spec, err
}

func hostAddCommand(a *app) *cobra.Command {
	var flags hostFlags
	cmd := &cobra.Command{
		Use:   "add KIND ID LOCATION",
		Short: "Add a host, after testing the connection",
		Long: "`inseam host kinds` lists the kinds, with their settings and credentials. A credential comes from\n" +
			"--secret-file, from INSEAM_SECRET_ and its name in the environment, or from a prompt; never from an argument.",
		Example: "  inseam host add folder notes ~/Notes --writable --exclude 'drafts/**'\n" +
			"  inseam host add git handbook https://git.example.org/handbook.git -o branch=main",
		Args: cobra.ExactArgs(3),
		ValidArgsFunction: func(_ *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveDefault
			}
			for _, k := range hostsync.Kinds() {
				names = append(names, cobra.CompletionWithDesc(k.Name, k.Summary))
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			spec, err := flags.spec(cmd, args[0], args[1], args[2], new(ops.HostDetail), true)
			if err != nil {
				return err
			}
			a.node.Create = true
			return show(cmd.Context(), a, control.HostAdd, control.HostChange{As: a.as, HostSpec: spec}, func(p *page, detail *ops.HostDetail) {
				p.line("Added %s. A running server syncs it now; `inseam host sync %[1]s` does so in any case, and waits.", detail.ID)
			})
		},
	}
	flags.add(cmd)
	return cmd
}

func hostSetCommand(a *app) *cobra.Command {
	var (
		flags    hostFlags
		location string
		ask      bool
	)
	cmd := &cobra.Command{
		Use:     "set ID",
		Short:   "Change a host",
		Long:    "What is not given stays as it is. --include and --exclude each replace the whole list, and '' empties it.",
		Example: "  inseam host set notes --writable=false\n  inseam host set notes --exclude 'drafts/**' --exclude '**/*.log'\n  inseam host set mail --ask",
		Args:    cobra.ExactArgs(1), ValidArgsFunction: a.completeHosts(),
		RunE: func(cmd *cobra.Command, args []string) error {
			host, err := control.HostShow.Do(cmd.Context(), a.client, a.named(args[0]))
			if err != nil {
				return err
			}
			spec, err := flags.spec(cmd, host.Kind, host.ID, location, host, ask)
			if err != nil {
				return err
			}
			return show(cmd.Context(), a, control.HostSet, control.HostChange{As: a.as, HostSpec: spec}, func(p *page, detail *ops.HostDetail) { p.line("Changed %s.", detail.ID) })
		},
	}
	flags.add(cmd)
	cmd.Flags().StringVar(&location, "location", "", "the new `location` of the same documents")
	cmd.Flags().BoolVar(&ask, "ask", false, "prompt for new credentials, or sign in again by OAuth")
	return cmd
}

func hostKindsCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "kinds", Short: "List the kinds of host, with their settings and credentials", Example: "  inseam host kinds", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			list := []map[string]any{}
			for _, k := range hostsync.Kinds() {
				settings := []map[string]any{}
				for _, s := range k.Settings {
					settings = append(settings, map[string]any{"name": s.Name, "help": s.Help, "secret": s.Secret, "required": s.Required})
				}
				list = append(list, map[string]any{"kind": k.Name, "summary": k.Summary, "example": k.Example, "settings": settings})
			}
			return a.print(map[string]any{"kinds": list}, showKinds)
		},
	}
}

func showKinds(p *page) {
	for _, k := range hostsync.Kinds() {
		p.line("%s: %s", k.Name, k.Summary)
		p.line("  inseam host add %s ID %s", k.Name, k.Example)
		for _, s := range k.Settings {
			if s.Secret {
				p.row("", "--secret-file "+s.Name+"=PATH", s.Help+" (or "+secretVariable(s.Name)+")")
			} else {
				p.row("", "--option "+s.Name+"=VALUE", s.Help)
			}
		}
		p.line("")
	}
}
