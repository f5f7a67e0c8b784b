package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"inseam/cmd/bench/engine"
)

type starter func(ctx context.Context, dir string) (engine.Engine, error)

// peer is an engine that inseam is compared with.
type peer struct {
	name  string
	start starter
	slow  bool // takes minutes, so it runs only once
}

var peers = []peer{
	{"FTS5", engine.StartFTS5, false},
	{"OpenSearch", engine.StartOpenSearch, false},
	{"Meilisearch", engine.StartMeilisearch, true},
}

func choosePeers(list string) (chosen []peer, err error) {
	for name := range strings.SplitSeq(list, ",") {
		if i := slices.IndexFunc(peers, func(p peer) bool { return strings.EqualFold(p.name, name) }); i >= 0 {
			chosen = append(chosen, peers[i])
		} else if list != "none" {
			return nil, fmt.Errorf("no peer is named %q: take fts5, opensearch, meilisearch or none", name)
		}
	}
	return chosen, nil
}
