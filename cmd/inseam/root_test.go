package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"inseam/cmd/inseam/inseamtest"
)

func TestEveryCommandAndFlagIsDocumented(t *testing.T) {
	var manual string
	pages, _ := filepath.Glob(filepath.Join(inseamtest.Root(), "docs", "*.md"))
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual += string(text)
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if name := strings.TrimPrefix(cmd.CommandPath(), "inseam "); !cmd.HasSubCommands() && (cmd.Example == "" || !strings.Contains(manual, name)) {
			t.Errorf("%s lacks an example, or is not in the manual", name)
		}
		cmd.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if !strings.Contains(manual, "--"+f.Name) {
				t.Errorf("--%s of %s is not in the manual", f.Name, cmd.CommandPath())
			}
		})
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit(rootCommand(new(app)))
}

func TestTheWelcomesCommandsCanBePasted(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no sh")
	}
	a := &app{data: `/srv/it's $HOME\data`}
	if got, err := exec.Command("sh", "-c", "printf %s"+a.repeatedFlags()).Output(); err != nil || string(got) != "--data"+a.data {
		t.Errorf("the shell read %q, %v", got, err)
	}
}
