//go:build integration

package sftp

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
	"inseam/storage/model"
)

func TestConformsOnOpenSSH(t *testing.T) {
	server := servers.OpenSSH(t)
	sourcetest.Run(t, func(t *testing.T) sourcetest.Host {
		_, dir := server.NewRoot(t)
		wire := new(sourcetest.Wire)
		cfg := sourcetest.Config(t, Kind, "sftp://"+server.Address+dir, server.Settings, wire)
		return sourcetest.OnDisk(t, sourcetest.Open(t, Kind, cfg), dir).Over(wire)
	}, sourcetest.Allowances{CoarseVersions: true, Names: []string{sourcetest.Backslash}})
}

func TestAFolderThatCannotBeEnteredIsNotEmpty(t *testing.T) {
	server := servers.OpenSSH(t)
	_, dir := server.NewRoot(t)
	src := sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, "sftp://"+server.Address+dir, server.Settings, new(sourcetest.Wire)))
	sourcetest.OnDisk(t, src, dir).Put(sourcetest.Files{"d/a.md": "a"})
	sourcetest.Must(t, os.Chmod(filepath.Join(dir, "d"), 0o644))
	entries, err := sourcetest.Walk(t.Context(), src)
	if !errors.Is(err, model.Forbidden) {
		t.Errorf("listed %v (%v)", entries, err)
	}
	sourcetest.Must(t, os.Chmod(filepath.Join(dir, "d"), 0o755))
}

func TestSignsInByPassword(t *testing.T) {
	server := servers.Rclone(t, "sftp")
	name, _ := server.NewRoot(t)
	location := "sftp://" + server.Address + "/~/" + name
	_, err := sourcetest.Walk(t.Context(), sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, location, server.Settings, new(sourcetest.Wire))))
	sourcetest.Must(t, err)
	wrong := sourcetest.Config(t, Kind, location, server.Settings.With("password", "hunter2"), new(sourcetest.Wire))
	sourcetest.Refused(t, Kind, wrong, model.Forbidden, "refused the credential")
}

func TestHostKeysAndCredentials(t *testing.T) {
	server, wire := servers.OpenSSH(t), new(sourcetest.Wire)
	_, dir := server.NewRoot(t)
	location := "sftp://" + server.Address + dir
	read := func(name string) string {
		data, err := os.ReadFile(filepath.Join(server.Dir, name))
		sourcetest.Must(t, err)
		return string(data)
	}
	connects := func(settings sourcetest.Settings, trusted bool) (pinned string) {
		t.Helper()
		cfg := sourcetest.Config(t, Kind, location, settings, wire)
		cfg.Trusted = trusted
		_, err := sourcetest.Walk(t.Context(), sourcetest.Open(t, Kind, cfg))
		sourcetest.Must(t, err)
		return cfg.Options["host_key"]
	}
	refused := func(settings sourcetest.Settings, kind model.ErrorKind, cause string) {
		t.Helper()
		sourcetest.Refused(t, Kind, sourcetest.Config(t, Kind, location, settings, wire), kind, cause)
	}

	if pinned := connects(server.Settings, false); pinned == "" || !strings.HasPrefix(read("ed25519.pub"), pinned) {
		t.Errorf("pinned %q", pinned)
	}
	fingerprint := strings.Fields(servers.Run(t, "ssh-keygen", "-lf", filepath.Join(server.Dir, "ed25519.pub")))[1]
	for _, key := range []string{fingerprint, read("ecdsa.pub"), "[127.0.0.1]:22 " + read("ed25519.pub")} {
		connects(server.Settings.With("host_key", key), false)
	}
	refused(server.Settings.With("host_key", read("client.pub")), model.Forbidden, "host key is "+fingerprint)
	refused(server.Settings.With("host_key", "nonsense"), model.Invalid, "host_key")
	refused(server.Settings.With("private_key", read("ecdsa")), model.Forbidden, "refused the credential")
	refused(server.Settings.With("private_key", read("client.pub")), model.Invalid, "private key")
	sourcetest.Refused(t, Kind, sourcetest.Config(t, Kind, location+"/absent", server.Settings, wire), model.Unavailable, "no folder")

	// The account's own keys serve only a host that an admin added.
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("SSH_AUTH_SOCK", "")
	sourcetest.OnDisk(t, nil, home).Put(sourcetest.Files{".ssh/id_ed25519": read("client")})
	connects(server.Settings.With("private_key", ""), true)
	refused(server.Settings.With("private_key", ""), model.Invalid, "needs the secret")

	servers.Run(t, "ssh-keygen", "-q", "-p", "-a", "1", "-N", "open sesame", "-f", filepath.Join(server.Dir, "client"))
	locked := server.Settings.With("private_key", read("client"))
	connects(locked.With("passphrase", "open sesame"), false)
	refused(locked.With("passphrase", "hunter2"), model.Invalid, "passphrase")
}

func TestCopesWithFaults(t *testing.T) {
	server := servers.OpenSSH(t)
	sourcetest.RunFaults(t, func(t *testing.T) sourcetest.Host {
		_, dir := server.NewRoot(t)
		wire := new(sourcetest.Wire)
		host := sourcetest.OnDisk(t, sourcetest.Open(t, Kind, sourcetest.Config(t, Kind, "sftp://"+server.Address+dir, server.Settings, wire)), dir).Over(wire)
		host.Throttle = wire.HangUp
		return host
	}, sourcetest.Allowances{NoRetryAfter: true})
}
