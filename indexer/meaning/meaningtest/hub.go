package meaningtest

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"time"
)

// Hub answers as Hugging Face does for these folders, by the names of their models:
// weights are behind a redirect that has their SHA-256, and other files have a Git id.
func Hub(folders map[string]string) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("/{owner}/{model}/{route}/{revision}/{file...}", func(w http.ResponseWriter, r *http.Request) {
		name, file := r.PathValue("owner")+"/"+r.PathValue("model"), r.PathValue("file")
		data, err := os.ReadFile(filepath.Join(folders[name], file))
		if err != nil || folders[name] == "" {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("X-Repo-Commit", "0123abc")
		if filepath.Ext(file) == ".json" {
			w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(data), data))))
		} else if r.PathValue("route") == "resolve" {
			w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(data)))
			w.Header().Set("X-Linked-Size", fmt.Sprint(len(data)))
			http.Redirect(w, r, "/"+name+"/large/main/"+file, http.StatusFound)
			return
		}
		http.ServeContent(w, r, file, time.Time{}, bytes.NewReader(data))
	})
	return mux
}
