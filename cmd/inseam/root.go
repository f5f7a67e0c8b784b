package main

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"inseam/api/control"
	"inseam/cmd/inseam/node"
)

// app is what every command shares.
type app struct {
	out *os.File

	data     string
	as       control.As
	json     bool
	logLevel string
	logJSON  bool
	// node is for whichever command opens the store.
	node node.Config

	// started says that the arguments were understood.
	started bool
	log     *slog.Logger
	client  *control.Client
}

func rootCommand(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:   "inseam",
		Short: "Let AI agents search, read and write your documents, wherever they are",
		Long: "inseam indexes documents from many hosts and serves them to AI agents over MCP, even while a host is off.\n" +
			"Every flag can also be set in the environment: --public-url as INSEAM_PUBLIC_URL.",
		Example: "  inseam serve ~/Documents\n  inseam search quarterly budget",
		Version: buildVersion(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error { return a.prepare(cmd) },
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.data, "data", defaultDataDir(), "the data `directory`")
	flags.StringVar(&a.as.Network, "network", "", "the network's `id` (default: the first, home)")
	flags.StringVar(&a.as.User, "user", "", "act as the person of this `name` (default: the first owner)")
	flags.BoolVar(&a.json, "json", false, "print results as JSON")
	flags.StringVar(&a.logLevel, "log-level", "", "debug, info, warn or error (default: info for serve and link, else error)")
	flags.BoolVar(&a.logJSON, "log-json", false, "write the log as JSON lines")

	addGroup(root, "Serving:", serveCommand(a), mcpCommand(a), linkCommand(a))
	addGroup(root, "Documents:", searchCommand(a), grepCommand(a), getCommand(a), readCommand(a), listCommand(a), changesCommand(a), editCommand(a), moveCommand(a))
	addGroup(root, "Hosts and access:", hostCommand(a), tokenCommand(a), userCommand(a), networkCommand(a), memberCommand(a))
	addGroup(root, "Upkeep:", doctorCommand(a), backupCommand(a), restoreCommand(a), verifyCommand(a), repairCommand(a), reindexCommand(a), versionCommand(a))
	return root
}

func addGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// parent returns a command that only holds others.
func parent(name, short string, children ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(children...)
	return cmd
}

func (a *app) prepare(cmd *cobra.Command) (err error) {
	if err := readEnvironment(cmd.Flags()); err != nil {
		return err
	}
	if a.data == "" {
		return errors.New("name the data directory with --data")
	}
	if a.data, err = filepath.Abs(a.data); err != nil {
		return err
	}
	level := slog.LevelError
	if cmd.Name() == "serve" || cmd.Name() == "link" {
		level = slog.LevelInfo
	}
	if err := level.UnmarshalText([]byte(cmp.Or(a.logLevel, level.String()))); err != nil {
		return fmt.Errorf("--log-level must be debug, info, warn or error, not %q", a.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	a.log = slog.New(slog.NewTextHandler(stderr, options))
	if a.logJSON {
		a.log = slog.New(slog.NewJSONHandler(stderr, options))
	}
	slog.SetDefault(a.log) // Libraries write to the standard log.
	a.node.Data, a.node.Log, a.node.Version = a.data, a.log, buildVersion()
	a.node.Meaning = meaningFromEnvironment()
	a.client = control.NewClient(a.data, a.openForCommand)
	a.started = true
	return nil
}

func (a *app) openForCommand() (*control.Backend, func() error, error) {
	n, err := node.Open(a.node)
	if err != nil {
		return nil, nil, err
	}
	return &n.Backend, n.Close, nil
}

func (a *app) close() error {
	if a.client == nil {
		return nil
	}
	return a.client.Close()
}

func (a *app) named(name string) control.Named { return control.Named{As: a.as, Name: name} }

// given returns a flag's value if it was set, and otherwise nil.
func given[T any](flags *pflag.FlagSet, name string, value T) *T {
	if !flags.Changed(name) {
		return nil
	}
	return &value
}

// readEnvironment gives each flag that was not set the value of its variable.
func readEnvironment(flags *pflag.FlagSet) (err error) {
	flags.VisitAll(func(f *pflag.Flag) {
		// Build scripts set INSEAM_VERSION, and mean something else by it. INSEAM_MEANING
		// names a model, and is not for the switch of `host sync`.
		if f.Changed || f.Name == "help" || f.Name == "version" || f.Name == "meaning" && f.Value.Type() == "bool" {
			return
		}
		if value := os.Getenv(variable(f.Name)); value != "" {
			if failure := flags.Set(f.Name, value); failure != nil {
				err = fmt.Errorf("%s: %w", variable(f.Name), failure)
			}
		}
	})
	return err
}

func variable(name string) string {
	return "INSEAM_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func defaultDataDir() string {
	base, err := os.UserConfigDir()
	switch runtime.GOOS {
	case "darwin":
	case "windows":
		base, err = os.UserCacheDir() // LocalAppData, which does not roam.
	default:
		base, err = os.Getenv("XDG_DATA_HOME"), nil
		if !filepath.IsAbs(base) {
			base, err = os.UserHomeDir()
			base = filepath.Join(base, ".local", "share")
		}
	}
	if err != nil {
		return ""
	}
	return filepath.Join(base, "inseam")
}
