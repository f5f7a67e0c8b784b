package device

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"inseam/storage/model"
)

// Credentials lie in the data directory, which no host shows, and under a name
// that every host skips, should the directory be copied into one.
const (
	linksDir       = "links"
	credentialFile = "credentials.json"
)

// credential is what a device keeps for one folder on one server.
type credential struct {
	Server string `json:"server"`
	Folder string `json:"folder"`
	Key    string `json:"key"`
	// Token is empty until the first approval; Writable is what that allowed.
	Token    string `json:"token"`
	Writable bool   `json:"writable"`

	file string
	lock *flock.Flock
}

// lockCredential reads or starts a credential, for this process alone.
func lockCredential(dataDir, server, folder string) (*credential, error) {
	sum := sha256.Sum256([]byte(server + " " + folder))
	dir := filepath.Join(dataDir, linksDir, fmt.Sprintf("%x", sum[:12]))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	c := &credential{Server: server, Folder: folder, Key: rand.Text(), file: filepath.Join(dir, credentialFile), lock: flock.New(filepath.Join(dir, "lock"))}
	switch locked, err := c.lock.TryLock(); {
	case err != nil:
		return nil, err
	case !locked:
		return nil, model.Conflict.Errorf("another `inseam link` is running for %s; stop it first", folder)
	}
	if err := c.load(); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(fmt.Errorf("%s cannot be read; remove it to link the folder anew: %w", c.file, err), c.lock.Close())
	}
	return c, nil
}

func (c *credential) load() error {
	data, err := os.ReadFile(c.file)
	if err != nil {
		return err
	}
	return json.Unmarshal(data, c)
}

func (c *credential) save() error {
	data, err := json.MarshalIndent(c, "", "  ")
	if err != nil {
		return err
	}
	// Unlike durable.WriteFile, this stages it under a name that every host skips.
	staged, err := os.CreateTemp(filepath.Dir(c.file), "*.key")
	if err != nil {
		return err
	}
	_, err = staged.Write(data)
	if err = errors.Join(err, staged.Sync(), staged.Close()); err != nil {
		return errors.Join(err, os.Remove(staged.Name()))
	}
	return os.Rename(staged.Name(), c.file)
}

// inUse reports whether any folder still has this token.
func inUse(dataDir, token string) bool {
	dirs, err := os.ReadDir(filepath.Join(dataDir, linksDir))
	for _, dir := range dirs {
		if other := (credential{file: filepath.Join(dataDir, linksDir, dir.Name(), credentialFile)}); other.load() == nil && other.Token == token {
			return true
		}
	}
	return err != nil
}
