package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"inseam/api/control"
)

func verifyCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: "verify", Short: "Check stored text, counters and the index against the catalog", Example: "  inseam verify", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := control.Verify.Do(cmd.Context(), a.client, control.None{})
			if err != nil {
				return err
			}
			err = a.print(report, func(p *page) {
				for _, fault := range report.Faults {
					p.row(fault)
				}
				p.line("Checked %d records, %d versions and %d blobs: %d faults.", report.Records, report.Versions, report.Blobs, len(report.Faults))
			})
			if err == nil && len(report.Faults) > 0 {
				err = fmt.Errorf("the store has faults; `inseam reindex` mends the index, and reading a damaged document fetches it again")
			}
			return err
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
