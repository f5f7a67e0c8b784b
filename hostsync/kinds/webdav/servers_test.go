//go:build integration

package webdav

import (
	"testing"

	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
	"inseam/storage/model"
)

func TestConformsOnApache(t *testing.T) {
	server := servers.Apache(t)
	conforms(t, server.Dir, "https://"+server.Address, server.Settings)
}

func TestFailuresNameTheirCause(t *testing.T) {
	server := servers.Apache(t)
	location := "https://" + server.Address
	for _, c := range []struct {
		location string
		settings sourcetest.Settings
		kind     model.ErrorKind
		cause    string
	}{
		{location, server.Settings.With("password", "hunter2"), model.Forbidden, "refused the credential"},
		{location, sourcetest.Settings{"ca": server.Settings["ca"]}, model.Forbidden, "wants a credential"},
		{location, server.Settings.With("ca", ""), model.Unavailable, "TLS: x509"},
		{location, server.Settings.With("ca", "ca.pem"), model.Invalid, "PEM"},
		{location + "/absent", server.Settings, model.Unavailable, "no folder"},
		{"https://ada:hunter2@" + server.Address, server.Settings, model.Invalid, "holds a password"},
	} {
		sourcetest.Refused(t, Kind, sourcetest.Config(t, Kind, c.location, c.settings, new(sourcetest.Wire)), c.kind, c.cause)
	}
}

func TestApachesRefusalOfAFolderWithAnIndexIsExplained(t *testing.T) {
	server := servers.Apache(t)
	name, dir := server.NewRoot(t)
	sourcetest.OnDisk(t, nil, dir).Put(sourcetest.Files{"site/index.html": "hello"})
	for path, kind := range map[string]model.ErrorKind{name: model.Forbidden, name + "/site": model.Unavailable} {
		cfg := sourcetest.Config(t, Kind, "https://"+server.Address+"/"+path, server.Settings, new(sourcetest.Wire))
		sourcetest.Refused(t, Kind, cfg, kind, "DirectoryIndex disabled")
	}
}
