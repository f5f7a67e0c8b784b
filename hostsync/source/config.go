package source

import (
	"context"
	"net"

	"inseam/storage/model"
)

// Config is what a kind needs to reach one host.
type Config struct {
	// Host is 0 while a host that is being added is tested.
	Host     model.HostID
	Location string
	// Options are the kind's own settings, such as a branch or a region.
	Options map[string]string
	// Secrets are the credentials, by name.
	Secrets map[string]string
	// Pin stores a setting that the source has learned, such as a host key or a new
	// refresh token. It is in Options or Secrets from the next Open on.
	Pin func(name, value string) error
	// Dial makes every connection. Unless a server admin added the host, it
	// refuses private addresses.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Trusted says that a server admin added the host. Only then may a source use
	// the server's own files, programs, environment or agents.
	Trusted bool
	// Excludes reports whether the host's exclude patterns name a file, for a source
	// that must download what it lists.
	Excludes func(path string) bool
	// CacheDir is the host's own directory, which may not exist yet, may be
	// emptied between runs, and goes when the host does.
	CacheDir string
	// Room fails while the disk of CacheDir is nearly full.
	Room func() error
	// DataDir is our own directory, which no source on this machine may show.
	DataDir string
}

// Kind describes a kind of host, for the workers and for those who add one.
type Kind struct {
	Name string
	// Summary is one line for a person; Example is a location.
	Summary, Example string
	// Local kinds reach the server's own disk or programs: admins only.
	Local bool
	// Writable kinds' sources are Writers.
	Writable bool
	Settings []Setting
	// Open checks the configuration (Invalid) and does not connect: a host that
	// is off must still open.
	Open func(Config) (Source, error)
	// Authorize, if not nil, gets secrets by a sign-in in the person's browser, or
	// returns none if the settings call for none. visit shows the person a page, and
	// returns the URL that their browser was sent to in the end, which starts with back.
	Authorize func(ctx context.Context, cfg Config, back string, visit func(page string) (string, error)) (map[string]string, error)
}

// The settings that name a person's own OAuth app. A host with the first is one to Authorize.
const (
	ClientID     = "client_id"
	ClientSecret = "client_secret"
)

// Setting is one option or credential of a kind.
type Setting struct {
	Name, Help string
	// Secret settings are stored encrypted and never shown.
	Secret   bool
	Required bool
	// Multiline settings, such as a private key, come from a file or a text area.
	Multiline bool
	// Unprompted secrets are seldom needed, so no terminal asks for them.
	Unprompted bool
}
