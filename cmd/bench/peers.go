package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"inseam/cmd/bench/engine"
)

type starter func(ctx context.Context, dir string) (engine.Engine, error)

// peer is an engine that inseam is compared with.
type peer struct {
	name  string
	start starter
}

const fts5, openSearch, tantivy = "FTS5", "OpenSearch", "Tantivy"

var peers = []peer{{fts5, engine.StartFTS5}, {tantivy, engine.StartTantivy}, {openSearch, engine.StartOpenSearch}}

// choosePeers takes the names of peers, and the paths of other builds of inseam.
func choosePeers(list string) (chosen []peer, err error) {
	for name := range strings.SplitSeq(list, ",") {
		if i := slices.IndexFunc(peers, func(p peer) bool { return strings.EqualFold(p.name, name) }); i >= 0 {
			chosen = append(chosen, peers[i])
		} else if _, err := exec.LookPath(name); err == nil && strings.Contains(name, "/") {
			chosen = append(chosen, peer{"build " + filepath.Base(name), func(ctx context.Context, dir string) (engine.Engine, error) {
				return engine.StartInseam(ctx, name, dir)
			}})
		} else if list != "none" {
			return nil, fmt.Errorf("no peer is named %q: take fts5, tantivy, opensearch, the path of another inseam, or none", name)
		}
	}
	return chosen, nil
}
