//go:build integration

package writes

import (
	"path/filepath"

	"inseam/hostsync/sourcetest/servers"
)

func init() {
	disks["sftp"] = func(s *scene) {
		server := servers.OpenSSH(s.T)
		s.run("host", "add", "sftp", "notes", "sftp://"+server.Address+s.dir, "--writable",
			"-o", "user="+server.Settings["user"], "--secret-file", "private_key="+filepath.Join(server.Dir, "client"))
	}
}
