package issues

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"inseam/hostsync/source"
)

const issuesFolder, pullsFolder = "issues", "pulls"

// Post is what an issue and a comment share, as both dialects send it. It is
// exported so that the cache stores it.
type Post struct {
	ID   int64
	User struct{ Login string }
	// OriginalAuthor is Gitea's, for what was migrated from another forge.
	OriginalAuthor string `json:"original_author"`
	Body           string
	Created        time.Time `json:"created_at"`
	Updated        time.Time `json:"updated_at"`
}

func (p Post) id() int64 { return p.ID }

// author calls a deleted account as the forges do.
func (p Post) author() string { return oneLine(cmp.Or(p.OriginalAuthor, p.User.Login, "ghost")) }

type issue struct {
	Post
	Number       int
	Title, State string
	URL          string `json:"html_url"`
	Labels       []label
	Assignees    []struct{ Login string }
	Milestone    struct{ Title string }
	Comments     int
	Pull         *struct {
		Merged time.Time `json:"merged_at"`
		URL    string    `json:"html_url"`
	} `json:"pull_request"`
}

// label is a label's name. GitHub's description allows it bare, or in an object.
type label string

func (l *label) UnmarshalJSON(data []byte) error {
	if bytes.HasPrefix(data, []byte(`"`)) {
		return json.Unmarshal(data, (*string)(l))
	}
	return json.Unmarshal(data, &struct{ Name *string }{(*string)(l)})
}

// comment is one on a thread, one on a line of a pull request, or a review.
type comment struct {
	Post
	IssueURL string `json:"issue_url"`
	PullURL  string `json:"pull_request_url"`
	// Path is the file that a line comment is on.
	Path string
	// The rest are a review's. Lines is Gitea's count of its line comments.
	State     string
	Submitted time.Time `json:"submitted_at"`
	Lines     int       `json:"comments_count"`
}

func (c comment) time() time.Time { return cmp.Or(c.Submitted, c.Created).UTC() }

// thread is an issue or pull request with all that was said on it.
type thread struct {
	Issue issue
	// These are by id, which each sort counts for itself.
	Comments, LineComments, Reviews map[int64]comment
	// Reviewed is the time of the issue's change up to which Reviews are known.
	Reviewed time.Time
	// Partial says that the thread's file was trimmed or lost, and it was not settled since.
	Partial bool
}

// numberOf reads the number at the end of a thread's URL or path, or returns 0.
func numberOf(address string) int {
	number, _ := strconv.Atoi(strings.TrimSuffix(path.Base(address), ".md"))
	return number
}

func (t *thread) state() string {
	if t.Issue.Pull != nil && !t.Issue.Pull.Merged.IsZero() {
		return "merged"
	}
	return t.Issue.State
}

func (t *thread) labels() (names []string) {
	for _, l := range t.Issue.Labels {
		names = append(names, oneLine(string(l)))
	}
	return names
}

func (t *thread) entry() source.Entry {
	text, folder := t.render(), issuesFolder
	if t.Issue.Pull != nil {
		folder = pullsFolder
	}
	e := source.Entry{
		Path: fmt.Sprintf("%s/%d.md", folder, t.Issue.Number), Size: int64(len(text)), Modified: t.Issue.Updated.UTC(),
		Version: fmt.Sprintf("%.12x", sha256.Sum256(text)),
	}
	e.Fields = e.Fields.With("type", "issue").With("author", t.Issue.author()).With("tag", append(t.labels(), t.state())...).With("url", t.Issue.URL)
	return e
}

// render gives the thread as Markdown, with a section for each comment.
func (t *thread) render() []byte {
	var out bytes.Buffer
	i, sort := t.Issue, "Issue"
	if i.Pull != nil {
		sort = "Pull request"
	}
	fmt.Fprintf(&out, "# %s (#%d)\n\n%s by %s, %s\n\n", oneLine(i.Title), i.Number, sort, i.author(), i.Created.UTC().Format(time.DateOnly))
	var assignees []string
	for _, a := range i.Assignees {
		assignees = append(assignees, a.Login)
	}
	for _, fact := range [][2]string{
		{"State", t.state()}, {"Labels", strings.Join(t.labels(), ", ")}, {"Assignees", strings.Join(assignees, ", ")}, {"Milestone", i.Milestone.Title}, {"URL", i.URL},
	} {
		if fact[1] != "" {
			fmt.Fprintf(&out, "- %s: %s\n", fact[0], oneLine(fact[1]))
		}
	}
	writeBody(&out, i.Body)
	said := slices.Concat(slices.Collect(maps.Values(t.Comments)), slices.Collect(maps.Values(t.Reviews)), slices.Collect(maps.Values(t.LineComments)))
	slices.SortStableFunc(said, func(a, b comment) int { return cmp.Or(a.time().Compare(b.time()), cmp.Compare(a.ID, b.ID)) })
	for _, c := range said {
		if action := c.action(); action != "" {
			fmt.Fprintf(&out, "\n## %s %s, %s\n", c.author(), action, c.time().Format(time.DateOnly))
			writeBody(&out, c.Body)
		}
	}
	return out.Bytes()
}

// action says what a comment's author did, or is "" where there is nothing to show.
func (c comment) action() string {
	switch {
	case c.State == "APPROVED":
		return "approved"
	case c.State == "CHANGES_REQUESTED" || c.State == "REQUEST_CHANGES":
		return "asked for changes"
	case strings.TrimSpace(c.Body) == "":
		return ""
	case c.Path != "":
		return "commented on " + oneLine(c.Path)
	}
	return "commented"
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\x00", "")

// writeBody closes a code fence that its author left open, which would take in all that follows.
func writeBody(out *bytes.Buffer, body string) {
	body = strings.Trim(lineEnds.Replace(body), "\n")
	if body == "" {
		return
	}
	fmt.Fprintf(out, "\n%s\n", body)
	open := ""
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		rest := strings.TrimLeft(line, "`~")
		switch fence := line[:len(line)-len(rest)]; {
		case open == "" && len(fence) >= 3 && !strings.ContainsAny(rest, "`~"):
			open = fence
		case rest == "" && strings.HasPrefix(fence, open):
			open = ""
		}
	}
	if open != "" {
		fmt.Fprintln(out, open)
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
