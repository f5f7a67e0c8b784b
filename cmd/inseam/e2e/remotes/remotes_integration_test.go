//go:build integration

package remotes

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"inseam/cmd/inseam/inseamtest"
	"inseam/hostsync"
	"inseam/hostsync/sourcetest"
	"inseam/hostsync/sourcetest/servers"
)

// remoteHost is a host that holds one document about a walrus.
type remoteHost struct {
	server   *servers.Server
	location string
	writable bool
	// add gives it one about a narwhal.
	add func()
}

func TestRemoteHosts(t *testing.T) {
	const walrus, narwhal = "Subject: walrus\r\n\r\nThe walrus report\r\n", "Subject: narwhal\r\n\r\nThe narwhal report\r\n"
	onDisk := func(t *testing.T, s *servers.Server) (name, dir string, add func()) {
		name, dir = s.NewRoot(t)
		put := sourcetest.OnDisk(t, nil, dir).Put
		put(sourcetest.Files{"d/50% #1.md": walrus, ".env": "walrus=secret", ".gitignore": "*.log", "d/x.log": "walrus"})
		return name, dir, func() { put(sourcetest.Files{"new.md": narwhal}) }
	}
	for kind, start := range map[string]func(*testing.T) remoteHost{
		"sftp": func(t *testing.T) remoteHost {
			s := servers.OpenSSH(t)
			_, dir, add := onDisk(t, s)
			return remoteHost{s, "sftp://" + s.Address + dir, true, add}
		},
		"webdav": func(t *testing.T) remoteHost {
			s := servers.Apache(t)
			name, _, add := onDisk(t, s)
			return remoteHost{s, "https://" + s.Address + "/" + name, true, add}
		},
		"s3": func(t *testing.T) remoteHost {
			s := servers.SeaweedFS(t)
			s.S3(t, http.MethodPut, "docs/a/d/50% #1.md", walrus)
			return remoteHost{s, "s3://docs/a", true, func() { s.S3(t, http.MethodPut, "docs/a/new.md", narwhal) }}
		},
		"git": func(t *testing.T) remoteHost {
			s := servers.GitHTTP(t)
			name, dir, add := onDisk(t, s)
			servers.Commit(t, dir)
			return remoteHost{s, "http://" + s.Address + "/" + name, false, func() { add(); servers.Commit(t, dir) }}
		},
		"imap": func(t *testing.T) remoteHost {
			s := servers.Dovecot(t, "")
			client := s.SignIn(t, servers.User)
			servers.Deliver(t, client, "INBOX", walrus)
			return remoteHost{s.Server, "imaps://" + s.TLSAddress, false, func() { servers.Deliver(t, client, "INBOX", narwhal) }}
		},
		"rclone": func(t *testing.T) remoteHost {
			s := &servers.Server{Dir: inseamtest.Folder(t, "disk", sourcetest.Files{"rclone.conf": "[disk]\ntype = local\n"})}
			_, dir, add := onDisk(t, s)
			s.Settings = sourcetest.Settings{"config": filepath.Join(s.Dir, "rclone.conf")}
			s.Stop = func() { sourcetest.Must(t, os.RemoveAll(dir)) }
			return remoteHost{s, "disk:" + dir, false, add}
		},
	} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			useRemoteHost(t, kind, start(t))
		})
	}
}

func useRemoteHost(t *testing.T, kind string, host remoteHost) {
	server := inseamtest.New(t).Serve()
	site, agent := server.Site, server.Agent("test", "--scopes", "search,read,write")
	flags, secrets := settingFlags(t, kind, host.server.Settings)
	site.Must(append([]string{"host", "add", kind, "far", host.location, fmt.Sprint("--writable=", host.writable)}, flags...)...)
	site.Must("host", "sync", "far")
	found := agent.Search("walrus")
	if len(found) != 1 {
		t.Fatalf("found %q", found)
	}

	for name := range secrets {
		if set := site.Feed("wrong", "host", "set", "far", "--secret-file", name+"=-"); set.Code == 0 {
			t.Errorf("a wrong %s was accepted", name)
		}
	}
	host.add()
	server.Restart()
	site.Must("host", "sync", "far")
	agent = server.Agent("again", "--scopes", "search,read,write")
	if added := agent.Search("narwhal"); len(added) != 1 {
		t.Errorf("found %q after an addition", added)
	}

	const note, moved = "far/new folder/note.md", "far/ü/moved.md"
	if host.writable {
		first := agent.Must("write", inseamtest.Args{"address": note, "content": "one otter"}).Get("entry.etag")
		agent.Must("edit", inseamtest.Args{"address": note, "find": "one", "replace": "two", "ifMatch": first})
		agent.Fails("conflict", "write", inseamtest.Args{"address": note, "content": "lost", "ifMatch": first})
		agent.Fails("conflict", "move", inseamtest.Args{"address": note, "to": found[0]})
		agent.Must("move", inseamtest.Args{"address": note, "to": moved})
		site.Must("host", "sync", "far")
		if read := agent.Must("read", inseamtest.Args{"address": moved}); read.Get("text") != "two otter" {
			t.Errorf("read %s", read.Text)
		}
		agent.Must("delete", inseamtest.Args{"address": moved})
		site.Must("host", "sync", "far")
		if left := agent.Search("otter"); len(left) > 0 {
			t.Errorf("found %q after the delete", left)
		}
	} else {
		agent.Fails("forbidden", "write", inseamtest.Args{"address": note, "content": "x"})
	}

	server.Stop() // and with it the connections, which sshd would leave open
	host.server.Stop()
	server.Restart()
	agent = server.Agent("later", "--scopes", "search,read,write")
	if site.Run("host", "sync", "far").Code == 0 {
		t.Error("a host that is off syncs")
	}
	shown := site.JSON("host", "show", "far")
	if shown.Get("state") != "offline" || len(agent.Search("report")) != 2 {
		t.Errorf("while the host is off: %s", shown.Text)
	}
	if read := agent.Must("read", inseamtest.Args{"address": found[0]}); !strings.Contains(read.Get("text"), "The walrus report") {
		t.Errorf("read %s while the host is off", read.Text)
	}
	if host.writable {
		agent.Fails("unavailable", "write", inseamtest.Args{"address": note, "content": "x"})
	}
	server.Stop()
	holdsNone(t, site.Data, shown.Text+server.Output(), secrets)
}

// settingFlags gives the options as flags, and the secrets in files.
func settingFlags(t *testing.T, kind string, settings sourcetest.Settings) (flags []string, secrets sourcetest.Settings) {
	secrets, dir := sourcetest.Settings{}, t.TempDir()
	for _, k := range hostsync.Kinds() {
		for _, setting := range k.Settings {
			switch value := settings[setting.Name]; {
			case k.Name != kind || value == "":
			case setting.Secret:
				secrets[setting.Name] = value
				inseamtest.WriteFile(t, filepath.Join(dir, setting.Name), value+"\n")
				flags = append(flags, "--secret-file", setting.Name+"="+filepath.Join(dir, setting.Name))
			default:
				flags = append(flags, "-o", setting.Name+"="+value)
			}
		}
	}
	return flags, secrets
}

// holdsNone checks that no secret is in output, or in a file under dir.
func holdsNone(t *testing.T, dir, output string, secrets sourcetest.Settings) {
	texts := map[string]string{"the output": output}
	sourcetest.Must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			data, _ := os.ReadFile(path)
			texts[path] = string(data)
		}
		return err
	}))
	for where, text := range texts {
		for name, secret := range secrets {
			if strings.Contains(text, strings.TrimSpace(secret)) {
				t.Errorf("%s holds the %s", where, name)
			}
		}
	}
}
