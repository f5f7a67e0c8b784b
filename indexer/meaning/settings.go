package meaning

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"inseam/indexer/meaning/hub"
)

// The default models, and the name that stands for none.
const (
	DefaultEncoder  = "ibm-granite/granite-embedding-107m-multilingual"
	DefaultReranker = "cross-encoder/ms-marco-MiniLM-L6-v2"
	Off             = "off"
)

// Settings choose the models.
type Settings struct {
	// Encoder and Reranker are each Off, a folder or a name on Hugging Face, and the
	// default if empty.
	Encoder, Reranker string
	// URL names an embeddings server. Encoder is then what to ask it for.
	URL string
	// Cache is the folder for downloaded and quantised models.
	Cache string
}

// Resolve checks the settings, makes folders absolute and fills in the defaults.
// Whoever has a folder for the encoder gets no download that they did not ask for.
func (s Settings) Resolve() (_ Settings, err error) {
	if s.Encoder == Off {
		return Settings{Encoder: Off, Reranker: Off}, nil
	}
	if s.URL != "" {
		s.URL, err = endpoint(s.URL)
	} else {
		s.Encoder, err = locate("--meaning", cmp.Or(s.Encoder, DefaultEncoder))
	}
	if err != nil {
		return s, err
	}
	if s.Reranker == "" && filepath.IsAbs(s.Encoder) {
		s.Reranker = Off
	}
	if s.Reranker, err = locate("--reranker", cmp.Or(s.Reranker, DefaultReranker)); err == nil && s.Cache != "" {
		s.Cache, err = filepath.Abs(s.Cache)
	}
	return s, err
}

// locate leaves Off and names as they are, and makes a folder absolute.
func locate(flag, value string) (string, error) {
	info, err := os.Stat(value)
	switch {
	case value == Off, err != nil && hub.IsName(value):
		return value, nil
	case err == nil && info.IsDir(), filepath.IsAbs(value): // A disk may be mounted later.
		return filepath.Abs(value)
	}
	return "", fmt.Errorf("%s is %q, which is neither off, a folder, nor a name on Hugging Face such as %s", flag, value, DefaultEncoder)
}

// cacheDir is the one that the user's stores share, or else one in the data directory.
func (s Settings) cacheDir(data string) string {
	if s.Cache != "" {
		return s.Cache
	}
	base, err := os.UserCacheDir()
	if shared := filepath.Join(base, "inseam-models"); err == nil && os.MkdirAll(shared, 0o755) == nil {
		return shared
	}
	return filepath.Join(data, "cache", "models")
}
