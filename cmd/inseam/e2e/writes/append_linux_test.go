package writes

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

func TestALogThatIsOpenForAppendingLosesNoLine(t *testing.T) {
	onEachDisk(t, files{"app.log": "first\n"}, func(s *scene, kind string) {
		log, err := os.OpenFile(s.path("app.log"), os.O_WRONLY|os.O_APPEND, 0)
		s.must(err)
		defer log.Close()
		s.Must("edit", args{"address": "notes/app.log", "append": "agent\n"})
		if kind != "sftp" { // That protocol cannot tell who has a file open.
			s.Fails("conflict", "edit", args{"address": "notes/app.log", "find": "first", "replace": "1st"})
			s.Fails("conflict", "write", args{"address": "notes/app.log", "content": "new\n"})
			s.Fails("conflict", "delete", args{"address": "notes/app.log"})
		}
		_, err = log.WriteString("later\n")
		s.must(errors.Join(err, log.Close()))
		s.Must("edit", args{"address": "notes/app.log", "find": "first", "replace": "1st"})
		if got := s.onDisk("app.log"); got != "1st\nagent\nlater\n" {
			s.Errorf("the log has %q", got)
		}
		s.expectTree("app.log")
	})
}

func TestAPersonAndAnAgentChangeOneFileAndLoseNoLine(t *testing.T) {
	onEachDisk(t, files{"journal.md": "count 0\n"}, func(s *scene, kind string) {
		stop, written := make(chan struct{}), make(chan []string)
		go func() {
			var lines []string
			for tick := time.Tick(5 * time.Millisecond); ; {
				select {
				case <-stop:
					written <- lines
					return
				case <-tick:
				}
				lines = append(lines, fmt.Sprintf("person %d\n", len(lines)))
				file, err := os.OpenFile(s.path("journal.md"), os.O_WRONLY|os.O_APPEND, 0)
				if err == nil {
					_, err = file.WriteString(lines[len(lines)-1])
				}
				if err = errors.Join(err, file.Close()); err != nil {
					s.Error(err)
				}
			}
		}()
		var lines []string
		count := 0
		for i := range 30 {
			lines = append(lines, fmt.Sprintf("agent %d\n", i))
			if r, err := s.Try("edit", args{"address": "notes/journal.md", "append": lines[i]}); err != nil || r.IsError {
				s.Errorf("an append gave %v %s", err, r.Text)
			}
			if kind == "sftp" {
				continue
			}
			// A rewrite may lose the race, and must then say so.
			r, err := s.Try("edit", args{"address": "notes/journal.md", "find": fmt.Sprint("count ", count, "\n"), "replace": fmt.Sprint("count ", count+1, "\n")})
			if !r.IsError {
				count++
			} else if err != nil || !strings.HasPrefix(r.Text, "conflict:") {
				s.Errorf("a replacement gave %v %s", err, r.Text)
			}
		}
		close(stop)
		lines = append(append(lines, <-written...), fmt.Sprint("count ", count, "\n"))
		text := s.onDisk("journal.md")
		for _, line := range lines {
			if n := strings.Count(text, line); n != 1 {
				s.Errorf("%q is there %d times", line, n)
			}
		}
		s.sync()
		if got := s.Must("read", args{"address": "notes/journal.md", "maxBytes": 200_000}).Get("text"); got != text {
			s.Errorf("read gives %d bytes of the file's %d", len(got), len(text))
		}
	})
}
