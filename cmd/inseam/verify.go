package main

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"inseam/api/control"
	"inseam/storage"
)

func verifyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "verify", Short: "Check the store's files, and its text, counters and index against the catalog", Example: "  inseam verify", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			// A store with damaged files may not open, so they are checked first.
			report := storage.DamageReport(storage.CheckFiles(a.data))
			if report == nil {
				var err error
				if report, err = control.Verify.Do(cmd.Context(), a.client, control.None{}); err != nil {
					return err
				}
			}
			err := a.print(report, func(p *page) {
				for _, fault := range report.Faults {
					p.row(fault)
				}
				if !report.Damaged {
					p.line("Checked %d records, %d versions and %d blobs: %d faults.", report.Records, report.Versions, report.Blobs, len(report.Faults))
				}
			})
			switch {
			case err != nil || len(report.Faults) == 0:
				return err
			case report.Damaged:
				return fmt.Errorf("files in %s are damaged; `inseam repair DIR` saves the rest and lists what is lost", filepath.Join(a.data, "store"))
			}
			return errors.New("the store has faults; `inseam reindex` mends the index, and `inseam repair DIR` the rest")
		},
	}
}

func repairCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "repair DIR",
		Short:   "Copy all that can be read of a damaged store into an empty directory",
		Long:    "It lists what is lost, and does not change the damaged store. Stop the server first. It needs room for twice the store.",
		Example: "  inseam repair /srv/inseam-repaired", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			repaired, err := storage.Repair(cmd.Context(), a.data, args[0])
			if err != nil {
				return err
			}
			return a.print(repaired, func(p *page) {
				for _, place := range repaired.Damage {
					p.row(place)
				}
				for _, lost := range repaired.Lost {
					p.row("Lost: " + lost)
				}
				p.line("Saved %d records and %d versions. Serve them with --data %s, or move that to %s.", repaired.Records, repaired.Versions, args[0], a.data)
			})
		},
	}
}

func reindexCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "reindex", Short: "Rebuild the index from the store; hosts may be off, and search goes on", Example: "  inseam reindex", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := control.Reindex.Do(cmd.Context(), a.client, control.None{})
			return a.done("Reindexed", a.data, err)
		},
	}
}
