package writes

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"inseam/cmd/inseam/inseamtest"
)

func TestAFolderLeavesAnAgentsOwnPadFolderWholeThroughAKill(t *testing.T) {
	t.Parallel()
	const documents, own = 100, "pad/agents/mover/drafts"
	s := newScene(t, "folder", nil)
	server := s.server
	agent := server.Agent("mover", "--scopes", "search,read,write")
	for n := range documents {
		agent.Must("write", args{"address": fmt.Sprintf("%s/%03d.md", own, n), "content": fmt.Sprint("Password: swordfish", n)})
	}
	count := func(dir string) int {
		return len(agent.Must("list", args{"prefix": dir + "/", "limit": documents}).Strings("entries.*.address"))
	}
	var moving sync.WaitGroup
	moving.Go(func() { _, _ = agent.Try("move", args{"address": own, "to": "pad/done"}) })
	inseamtest.Eventually(t, "the move has begun", func() bool { return count("pad/done") > 0 })
	t.Logf("killed at about %d documents", count("pad/done"))
	server.Kill()
	moving.Wait()
	server.Restart()
	inseamtest.Eventually(t, "the folder is whole", func() bool { return count("pad/done") == documents && count(own) == 0 })
	inseamtest.Expect(t, agent.Must("grep", args{"pattern": "swordfish"}), "matches.*.address", "")
	inseamtest.Eventually(t, "the move is in the audit log", func() bool {
		_, text := s.activity()
		return strings.Contains(text, "pad/done")
	})
	server.Site.Must("verify")
}
