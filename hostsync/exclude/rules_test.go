package exclude

import (
	"strings"
	"testing"
)

func TestRulesOfTheRoot(t *testing.T) {
	for _, c := range []struct {
		name             string
		include, exclude []string
		skipped, kept    string
	}{
		{
			name: "built in",
			skipped: `.env a/.ENV .env.local prod.env .env.bak .git/config .GIT/config a/.Hg/x node_modules/a/b.js id_ed25519
				a/id_rsa_work id_rsa.old .ssh/config .aws/credentials .netrc tls.pem .config/gh/hosts.yml .notes.md.swp .inseam-00.tmp
				#.env# .env-prod .env_local .netrc.save ~$report.docx .~lock.report.odt#
				client_secret_1.json .zhistory fish/fish_history .python_history terraform.tfstate.1700000000.backup prod.tfstate-2024-05-01
				credentials(1).json credentials-2.json .bash_history.1 logins.csv secrets.env.gz id_rsa.gz ann_accessKeys.csv`,
			kept: ".env-sample .environment #1.md C# build/plan.md .github/workflows/ci.yml .env.example id_rsa.pub environment.md .gitignore .config/nvim/init.lua keys.md talk.key history.md order_history passwords.md report-2024.json .env.example.1",
		},
		{name: "names match at any depth, in any case", exclude: []string{"*.log"}, skipped: "a.log x/y/B.LOG", kept: "log a.log.md"},
		{name: "a slash anchors", exclude: []string{"drafts/**", "/top.md"}, skipped: "drafts/a drafts/b/c top.md", kept: "x/drafts/a x/top.md"},
		{name: "a last slash means folders", exclude: []string{"tmp/"}, skipped: "tmp/a x/tmp/a", kept: "tmp x/tmp"},
		{name: "either Unicode spelling", exclude: []string{"Z\u00fcrich"}, skipped: "Zu\u0308rich/a", kept: "Zurich/a"},
		{
			name: "include", include: []string{"*.{md,txt}", "papers"}, exclude: []string{"old"},
			skipped: "a.pdf old/a.md papers/.env", kept: "a.md x/b.TXT papers/deep/a.pdf",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			rules, err := New(c.include, c.exclude)
			if err != nil {
				t.Fatal(err)
			}
			for path := range strings.FieldsSeq(c.skipped) {
				if rules.Skip(path) == "" {
					t.Errorf("%s is not skipped", path)
				}
			}
			for path := range strings.FieldsSeq(c.kept) {
				if reason := rules.Skip(path); reason != "" {
					t.Errorf("%s is skipped: %s", path, reason)
				}
			}
		})
	}
}

func TestABadPatternIsNamed(t *testing.T) {
	if _, err := New(nil, []string{"[oops"}); err == nil || !strings.Contains(err.Error(), "[oops") {
		t.Errorf("error = %v", err)
	}
}
