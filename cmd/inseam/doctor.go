package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"inseam/api"
	"inseam/api/control"
	"inseam/api/ops"
)

// How a check came out.
const (
	passed  = "ok"
	warning = "warning"
	failed  = "failed"
)

// lowSpace is the free space below which the doctor warns.
const lowSpace = 1 << 30

// finding is the outcome of one check.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

func doctorCommand(a *app) *cobra.Command {
	var publicURL string
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Check the disk, the hosts, and the server as a client sees it",
		Example: "  inseam doctor\n  inseam doctor --public-url https://inseam.example.org", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			findings, err := a.examine(cmd.Context(), publicURL)
			if err != nil {
				return err
			}
			sound := !slices.ContainsFunc(findings, func(f finding) bool { return f.Status == failed })
			err = a.print(map[string]any{"ok": sound, "checks": findings}, func(p *page) {
				for _, f := range findings {
					p.row(f.Status, f.Check, f.Detail)
					if f.Fix != "" {
						p.row("", "", "→ "+f.Fix)
					}
				}
			})
			if err == nil && !sound {
				err = errors.New("some checks failed")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&publicURL, "public-url", "", "the `URL` to check (default: the running server's)")
	return cmd
}

func (a *app) examine(ctx context.Context, publicURL string) ([]finding, error) {
	if publicURL != "" {
		u, err := api.ParsePublicURL(publicURL)
		if err != nil {
			return nil, err
		}
		publicURL = u.String()
	}
	health, err := control.Examine.Do(ctx, a.client, control.None{})
	if err != nil {
		return nil, err
	}
	hosts, err := control.HostList.Do(ctx, a.client, a.as)
	if err != nil {
		return nil, err
	}
	findings := append([]finding{checkDisk(a.data, health)}, checkHosts(hosts.Hosts)...)
	if health.Unclaimed {
		findings = append(findings, finding{"sign-in", warning, "nobody can sign in, so no client can be approved",
			"open the link that `inseam serve` prints, or run `inseam user add NAME --admin`"})
	}
	if f := health.Unfetched; f != nil {
		findings = append(findings, finding{"client metadata", warning, fmt.Sprintf("the server could not fetch %q: %.300q; clients register instead", f.URL, f.Cause),
			"connect the client again; to avoid the first failure, let the server reach that address, or set HTTPS_PROXY"})
	}
	if health.Origin == "" {
		findings = append(findings, finding{"server", warning, "no server is running on this store", "start it with `inseam serve`"})
	}
	if origin := cmp.Or(publicURL, health.Origin); origin != "" {
		findings = append(findings, probe(ctx, origin)...)
	}
	return findings, ctx.Err()
}

func checkDisk(data string, health control.Health) finding {
	f := finding{Check: "disk", Status: passed, Detail: fmt.Sprintf("%s free for %s", humanize.IBytes(health.Free), data)}
	switch {
	case health.NoRoom != "":
		f.Status, f.Detail, f.Fix = failed, health.NoRoom, "free some space"
	case health.Free < lowSpace:
		f.Status, f.Fix = warning, "free some space before syncs and writes stop"
	}
	return f
}

func checkHosts(hosts []ops.HostInfo) (findings []finding) {
	for _, h := range hosts {
		f := finding{Check: "host " + h.ID, Status: passed, Detail: h.State + ": " + cmp.Or(h.Reason, summary(h))}
		switch {
		case h.State == "held":
			f.Status, f.Fix = warning, "bring the files back, or accept their deletion with `inseam host confirm ID`"
		case h.State == "offline":
			f.Status, f.Fix = warning, "its stored text is still served; bring it back, or use `inseam host set ID` or `inseam host remove ID`"
		case h.State == "error":
			f.Status, f.Fix = failed, "correct it with `inseam host set ID`, then `inseam host sync ID`"
		case h.Counts.Failed > 0:
			f.Status, f.Fix = warning, "`inseam host show ID` lists the files that failed"
		}
		f.Fix = strings.ReplaceAll(f.Fix, " ID`", " "+h.ID+"`")
		findings = append(findings, f)
	}
	return findings
}
