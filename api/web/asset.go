package web

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"net/http"
	"time"

	"github.com/gorilla/mux"
)

const assetsPath = "/assets/"

// assetURL changes with the asset, which browsers may so keep for good.
func assetURL(name string) (string, error) {
	content, err := files.ReadFile("assets/" + name)
	return fmt.Sprintf("%s%s?v=%.4x", assetsPath, name, sha256.Sum256(content)), err
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := mux.Vars(r)["name"]
	content, err := files.ReadFile("assets/" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
