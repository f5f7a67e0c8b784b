//go:build integration

package servers

import (
	"crypto/sha1" // one of the few hashes that Apache reads
	"encoding/base64"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"inseam/hostsync/sourcetest"
)

// OpenSSH serves SFTP and git to the account that runs the test, by key. Its
// first host key is in Dir as ed25519.pub, and another as ecdsa.pub.
func OpenSSH(t *testing.T) *Server {
	s := newServer(t)
	for name, kind := range map[string]string{"ed25519": "ed25519", "ecdsa": "ecdsa", "client": "ed25519"} {
		Run(t, "ssh-keygen", "-q", "-N", "", "-t", kind, "-f", filepath.Join(s.Dir, name))
	}
	key, err := os.ReadFile(filepath.Join(s.Dir, "client"))
	sourcetest.Must(t, err)
	account, err := user.Current()
	sourcetest.Must(t, err)
	s.Settings = sourcetest.Settings{"user": account.Username, "private_key": string(key)}
	subsystem := "internal-sftp"
	if os.Geteuid() == 0 {
		// So that files' modes bind root too.
		subsystem = "setpriv --bounding-set=-dac_override,-dac_read_search /usr/lib/openssh/sftp-server"
		sourcetest.Must(t, os.MkdirAll("/run/sshd", 0o755)) // as its service would
	}
	// An empty home keeps the account's shell profile out of git's sessions.
	config := s.write(t, "sshd_config", `ListenAddress %s
HostKey %[2]s/ed25519
HostKey %[2]s/ecdsa
AuthorizedKeysFile %[2]s/client.pub
SetEnv HOME=%[2]s
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
Subsystem sftp %s
`, s.Address, s.Dir, subsystem)
	s.start(t, syscall.SIGTERM, "sshd", "-D", "-e", "-f", config)
	return s
}

// Apache serves Dir by WebDAV over HTTPS. Files made meanwhile are open to all,
// as it may run under another account.
func Apache(t *testing.T) *Server {
	s := newServer(t)
	umask := syscall.Umask(0)
	t.Cleanup(func() { syscall.Umask(umask) })
	account, group := unprivileged(t)
	cert, key := s.certify(t)
	sum := sha1.Sum([]byte(Password))
	var modules strings.Builder
	for name := range strings.FieldsSeq("mpm_event authn_core authn_file authz_core authz_user auth_basic dav dav_fs dir ssl") {
		modules.WriteString("LoadModule " + name + "_module /usr/lib/apache2/modules/mod_" + name + ".so\n")
	}
	config := s.write(t, "httpd.conf", `%s
ServerName 127.0.0.1
Listen %s
User %s
Group %s
PidFile httpd.pid
ErrorLog output.log
DocumentRoot %s
DavLockDB %[5]s/locks
SSLEngine on
SSLCertificateFile %s
SSLCertificateKeyFile %s
<Directory %[5]s>
  Dav on
  AuthType Basic
  AuthName test
  AuthUserFile %[8]s
  Require valid-user
</Directory>
`, &modules, s.Address, account.Username, group.Name, s.Dir, cert, key, s.write(t, "users", "%s:{SHA}%s\n", User, base64.StdEncoding.EncodeToString(sum[:])))
	s.start(t, syscall.SIGTERM, "apache2", "-DFOREGROUND", "-d", s.Dir, "-f", config)
	return s
}

// Rclone serves Dir by a protocol of `rclone serve`, such as webdav or sftp.
// It sees no change behind its back once it has read a folder.
func Rclone(t *testing.T, protocol string) *Server {
	s := newServer(t)
	s.start(t, syscall.SIGKILL, "rclone", "serve", protocol, s.Dir, "--addr", s.Address, "--user", User, "--pass", Password,
		"--config=", "--cache-dir", filepath.Join(s.Dir, "cache"))
	return s
}

// RcloneS3 serves Dir's folders as buckets, and sees changes behind its back.
func RcloneS3(t *testing.T) *Server {
	s := newServer(t)
	s.Settings = sourcetest.Settings{"access_key": accessKey, "secret_key": Password, "endpoint": "http://" + s.Address}
	s.start(t, syscall.SIGKILL, "rclone", "serve", "s3", s.Dir, "--addr", s.Address, "--auth-key", accessKey+","+Password,
		"--etag-hash=", "--dir-cache-time=0s", "--config=", "--cache-dir", filepath.Join(s.Dir, "cache"))
	return s
}

// GitHTTP serves the repositories in Dir through `git http-backend`. /moved/NAME
// redirects to /NAME.
func GitHTTP(t *testing.T) *Server {
	s := newServer(t)
	git, err := exec.LookPath("git")
	sourcetest.Must(t, err)
	backend := &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + s.Dir, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasPrefix(r.UserAgent(), "git/") { // as on some forges
			http.NotFound(w, r)
		} else if _, password, _ := r.BasicAuth(); password != Password {
			w.WriteHeader(http.StatusUnauthorized)
		} else if rest, moved := strings.CutPrefix(r.RequestURI, "/moved/"); moved {
			http.Redirect(w, r, "/"+rest, http.StatusMovedPermanently)
		} else {
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.Address, s.Stop = server.Listener.Addr().String(), server.Close
	return s
}

// Commit commits all that is in dir, which it first makes a repository.
func Commit(t *testing.T, dir string, args ...string) {
	git := func(args ...string) {
		Run(t, "git", append([]string{"-C", dir, "-c", "user.name=test", "-c", "user.email=test@example.org", "-c", "commit.gpgsign=false", "-c", "core.autocrlf=false"}, args...)...)
	}
	git("init", "-q", "-b", "main", "--template=")
	git("add", "-A")
	git(append([]string{"commit", "-q", "--allow-empty", "-m", "change"}, args...)...)
}
