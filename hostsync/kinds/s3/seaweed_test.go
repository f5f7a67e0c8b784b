//go:build integration

package s3

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"inseam/hostsync/remote"
	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
	"inseam/storage/model"
)

func TestOnSeaweedFS(t *testing.T) {
	server := servers.SeaweedFS(t)
	send := func(t *testing.T, method, path, body string) {
		if !server.S3(t, method, path, body) {
			t.Errorf("%s %s failed", method, path)
		}
	}

	t.Run("conforms", func(t *testing.T) {
		sourcetest.Run(t, func(t *testing.T) sourcetest.Host {
			bucket, wire := "docs", new(sourcetest.Wire)
			if strings.Contains(t.Name(), "lost_root") { // each bucket takes volumes of its own
				bucket = "doomed"
				send(t, http.MethodPut, bucket, "")
			}
			root := bucket + "/" + rand.Text()
			send(t, http.MethodPut, root+"-neighbour/outside.md", "not below the prefix")
			return sourcetest.Host{
				Source: sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, "s3://"+root, server.Settings, wire)),
				Put: func(files sourcetest.Files) {
					var all errgroup.Group
					all.SetLimit(2)
					for name, data := range files {
						all.Go(func() error { send(t, http.MethodPut, root+"/"+name, data); return nil })
					}
					sourcetest.Must(t, all.Wait())
				},
				Remove:   func(name string) { send(t, http.MethodDelete, root+"/"+name, "") },
				LoseRoot: func() { send(t, http.MethodDelete, bucket, "") },
			}.Over(wire)
		}, sourcetest.Allowances{SharedNames: true, Names: []string{sourcetest.NotUTF8, sourcetest.Backslash}})
	})

	t.Run("the store itself refuses a stale change", func(t *testing.T) {
		cfg := sourcetest.Config(t, Kind, "http://"+server.Address+"/docs/stale", server.Settings.With("endpoint", ""), new(sourcetest.Wire))
		var store remote.Store = sourcetest.Open(t, Kind, cfg).(*host)
		absent, err := remote.Expect(t.Context(), store, "a.md", "")
		sourcetest.Must(t, err)
		stale, err := store.Put(t.Context(), absent, []byte("ours"))
		sourcetest.Must(t, err)
		send(t, http.MethodPut, "docs/stale/a.md", "theirs")
		_, createErr := store.Put(t.Context(), absent, []byte("lost"))
		_, replaceErr := store.Put(t.Context(), stale, []byte("lost"))
		_, moveErr := store.Rename(t.Context(), stale, "b.md")
		for i, err := range []error{createErr, replaceErr, moveErr, store.Delete(t.Context(), stale)} {
			if !errors.Is(err, model.Conflict) {
				t.Errorf("change %d: %v", i, err)
			}
		}
	})

	t.Run("failures name their cause", func(t *testing.T) {
		refused := func(location string, settings sourcetest.Settings, kind model.ErrorKind, cause string) {
			t.Helper()
			sourcetest.Refused(t, Kind, sourcetest.Config(t, Kind, location, settings, new(sourcetest.Wire)), kind, cause)
		}
		refused("s3://absent", server.Settings, model.Unavailable, "no bucket absent")
		refused("s3://docs", server.Settings.With("secret_key", "hunter2"), model.Forbidden, "refused the secret key")
		refused("s3://docs", server.Settings.With("access_key", "hunter2"), model.Forbidden, "does not know the access key")
		refused("s3://docs", server.Settings.With("access_key", "").With("secret_key", ""), model.Forbidden, "not public")
		refused("s3://docs", server.Settings.With("secret_key", ""), model.Invalid, "both")
		refused("https://"+server.Address+"/docs", server.Settings, model.Unavailable, "TLS")
		refused("s3://key:hunter2@docs", server.Settings, model.Invalid, "holds a password")
	})
}

// rclone gives no ETag when it is told to hash nothing.
func TestCopesWithFaultsOnRclone(t *testing.T) {
	server := servers.RcloneS3(t)
	sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host {
		bucket, dir := server.NewRoot(t)
		front, wire := sourcetest.NewFront(t, sourcetest.Relay(t, "http://"+server.Address)), new(sourcetest.Wire)
		src := sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, "s3://"+bucket, server.Settings.With("endpoint", front.URL), wire))
		host := sourcetest.OnDisk(t, src, dir).Over(wire)
		host.Throttle = front.Throttle
		return host
	}, sourcetest.Allowances{})
}
