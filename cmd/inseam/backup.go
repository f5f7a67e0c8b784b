package main

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"inseam/api/control"
	"inseam/storage"
	"inseam/storage/model"
)

func backupCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "backup FILE",
		Short:   "Write the whole store, as of one moment, to a file",
		Long:    "The file holds documents and credentials, so only its owner may read it. A server may go on running. FILE may be - for standard output.",
		Example: "  inseam backup inseam.backup", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := storage.CheckFiles(a.data); err != nil {
				return err
			}
			if args[0] != "-" {
				return a.done("Wrote", args[0], a.backup(cmd.Context(), args[0]))
			}
			if isTerminal(a.out) {
				return model.Invalid.Errorf("a backup is not for a terminal; name a file, or use a pipe")
			}
			return control.Backup.Do(cmd.Context(), a.client, control.None{}, nil, a.out)
		},
	}
}

// backup replaces the file only with a complete and durable one.
func (a *app) backup(ctx context.Context, path string) error {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return model.Invalid.Errorf("%s is not a file; name the file to write", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".inseam-backup-*")
	if err != nil {
		return fileError(filepath.Dir(path), err)
	}
	defer os.Remove(file.Name())
	if err := errors.Join(control.Backup.Do(ctx, a.client, control.None{}, nil, file), file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

// fileError names what the person gave, and has the kind that sets the exit code.
func fileError(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return model.NotFound.Errorf("%s does not exist", path)
	case errors.Is(err, fs.ErrPermission):
		return model.Forbidden.Errorf("this user may not use %s", path)
	}
	return err
}

func restoreCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "restore FILE",
		Short:   "Make a store from a backup, in an empty data directory",
		Example: "  inseam restore inseam.backup --data /srv/inseam", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			file := os.Stdin
			if args[0] != "-" {
				if file, err = os.Open(args[0]); err != nil {
					return fileError(args[0], err)
				}
				defer file.Close()
			}
			if err := storage.Restore(cmd.Context(), a.data, file); err != nil {
				return err
			}
			note("Building the index…")
			_, err = control.AwaitIndex.Do(cmd.Context(), a.client, control.None{})
			return a.done("Restored", a.data, err)
		},
	}
}
