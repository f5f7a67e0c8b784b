package secret

import (
	"bytes"
	"errors"
	"os"
	"strings"
	"testing"

	"inseam/indexer/extract/secret/secrettest"
)

var (
	random = secrettest.Random
	// named has a file's name, and then its text, in which each secret is «so».
	named = []string{
		`c.json {"db": {"password": "«swordfish»", "user": "ann"}, "apiKey":"«abc-def»", "token_url": "https://a.example/t"}`,
		`c.json {"Password": "«a \"b\" c»", "c": "Server=db;User Id=sa;Password=«swordfish»;Pool=1"}`,
		`.mcp.json {"args": ["--api-key", "«abcdefgh»", "--token=«abcdefgh»"], "env": {"X_ACCESS_TOKEN": "«abcdefgh»"}}`,
		"docker-compose.yml     environment:\n      - POSTGRES_PASSWORD=«postgres»\n      - \"DB_PASS=«swordfish»\"\n      ROOT_PASSWORD: «two words» # note\n",
		"secrets.yaml env:\n  - name: DB_PASSWORD\n    value: «swordfish»\npassword: |\n  «one»\n  «two»\nuser: ann\n",
		"s.yaml.bak password: '«it''s»'\nDB_PASSWORD_PROD: «swordfish»\n# password: «oldone»\n",
		"prod.tfvars db_password = \"«swordfish»\"\nsecret_key = \"«" + random("a", 40) + "»\"\n",
		"kubeconfig     token: «abcdef.0123456789abcdef»\n    client-key-data: «" + secrettest.Base64(secrettest.Key("k")) + "»\n",
		"wg0.conf [Interface]\nPrivateKey = «" + random("b", 43) + "=»\nPublicKey = " + random("c", 43) + "=\nPresharedKey = «" + random("d", 43) + "=»\n",
		`web.config <add key="DbPassword" value="«swordfish»"/><password>«swordfish»</password>`,
		"c.toml password = \"\"\"\n«one»\n\"\"\"\n",
		".msmtprc user ann\npassword «swordfish»\n",
		"n.md Wi-Fi password: «swordfish»\n**Password:** `«sword fish»`\nThe password is «hunter22».\nPasswort: «Geheim123» (neu)\n密码：«abc12345»\n",
		"n.md The password for the router is «r0uter!x», thanks\nPassword (bank): «b4nkb4nk»\nPassword:\n  «b3l0w-it»\n| Password | «c3llc3ll» |\n",
		"n.html <p><b>Password:</b> «swordfish»</p><td>Password</td><td>«c3llc3ll»</td>",
		`n.ipynb "source": ["password = \"«swordfish»\"\n", "t = 'x\n«` + secrettest.Token("n") + `»'"]`,
		"n.txt postgres://ann:«p@ss»@db.example/x redis://:«swordfish»@h https://h.example/?a=1&access_token=«" + random("e", 24) + "»&b=2",
		"n.txt curl -H 'Authorization: Bearer «" + random("f", 30) + "»' «AK" + "IA" + strings.ToUpper(random("g", 16)) + "». «sk" + "-proj-" + random("h", 48) + "»",
		"n.txt «ey" + "J" + random("i", 20) + ".ey" + "J" + random("j", 30) + "." + random("k", 43) + "» «xo" + "xb-123-456-" + random("l", 24) + "»",
		"run.sh export DB_PASSWORD=«swordfish»\nmysql --password «hunter22» db\n",
		`settings.py PASSWORD = "«hunter22»"; t = "«` + secrettest.Token("p") + `»"`,
		`wp-config.php define('DB_PASSWORD', '«hunter22»');`,
		"a.yml db: {user: ann, password: «swordfish», x: 1}\npassword:\n  «swordfish»\nb: { token: «abcdefgh» }\n",
		"c.json {\"password\":\n  \"«swordfish»\"}",
		"s.yaml data:\n  a: open\n---\ndata:\n  DB: «c3dvcmQ=»\nkind: Secret\nstringData:\n  url: \"«a b»\"\n  file: |\n    «one»\ntype: Opaque\n---\ndata:\n  a: open\n",
		"n.md curl -s -u ann:«swordfish» x\nmysql -u root -p«swordfish» db\nmysql -p mydb\nsshpass -p '«swordfish»' ssh x\n",
		"c.csv site,\"Password\",note\n\"a,b\",«sword»,x\n\nc,\"«fi,sh»\",y\nd,,z\n",
		"sheet.xlsx Logins\nsite\tuser\tpassword\na\tann\t«swordfish»\nb\tbo\nThe end\n",
		"n.md | site | Password |\n|---|---|\n| a | «swordfish» |\n\n| b | open |\n",
		"c.csv \"Password\"\n\"«sword»\"\n«hunter22»\n«fish»",
		"n.txt Our router\nOld passwords\n«hunter22»\n«hunter23»\nThanks\nrun123\n",
		"c.csv Password,site\n«sword»,a\n",
		"c.csv site,note,Wi-Fi password,Password (old),has password\na,\"two\nlines\",«sword»,«fish»,maybe\na remark\nb,5\" nail,«sword»,«fish»,maybe\n",
		"n.md | site | **Admin password** |\n|---|---|\n| a \\| b | «swordfish» |\n",
		"a.yml passwords:\n  - «swordfish» # ann\n  # old\n  - \"«a: b»\"\napi_keys:\n- «k3yk3yk3y»\ntokens:\n  ann: «t0kent0ken»\nhosts:\n  - web12345\n",
		"a.yml secrets:\n  db:\n    passwords:\n      - «swordfish»\n",
		"a.yml db:\n  password:\n    - «swordfish»\n  ports:\n    - a1234567\n",
		"c.json {\"tokens\": [\"«t0ken,t0ken»\",\n \"«t1kent1ken»\"], \"passwords\": [\"«swordfish»\"], \"a\": [\"b1b1b1b1b1\"]}",
		"n.md Passwords:\n- «hunter22»\n- bank: «b4nkb4nk»\n- ask Ann\n\nroom101\n",
		"n.md machine api.example login ann password «swordfish»\nmachine nas\n  login ann\n  password «swordfish»\n",
		"n.md user: ann\npw: «swordfish»\nann / PW: «hunter22» (old)\nDB_PW=«swordfish»\n",
		"s.xlsx | Our logins | |\n| --- | --- |\n| User | Password |\n| ann | «swordfish» |\n",
		"s.xlsx | Password | «c3llc3ll» |\n| --- | --- |\n\n| Service | API key |\n| --- | --- |\n| a | «" + random("q", 32) + "» |\n| b | none yet |\n",
		"s.pdf System User Password\nrouter admin «swordfish»\nmain nas «ann hunter22»\nwifi guest «correct horse staple»\nThat is all for now.\n",
		"n.md PASSWORD - «swordfish»\nWi-Fi password – «hunter22» (guests)\npw -> «swordfish»\npassword - the word that you chose\npassword - required\n",
		"n.md PIN: «4821»\nMy card's PIN is «482107».\nPIN «4821», PUK - «1234 5678»\nThe PIN for the door: «4821» 2nd floor\n**Pin code:** «4821»\n| SIM PIN | «4821» |\n",
		`c.json {"simPin": "«4821»", "card_pin": «4821», "pin": 13}`,
		`a.py pin = "«4821»"; led_pin = 1024`,
		"c.csv card,PIN,note\nvisa,«4821»,2024\nspare,none,2025\n",
		"n.md pin: 13\nPIN 10-12\nspin: 1200\nPin 2048 pages\nPune, PIN code: 411001\npin = 0x1234\npin: 1200.5\n| Chip | Pin |\n|---|---|\n| a | 12 |\n",
		"s.tsv Password\t«c3llc3ll»\nUser\tann\n",
		"m.eml token: it\n## Attachment: a.csv\n\nsite,password\na,«swordfish»\n\n## Attachment: a.yml\n\ntoken: «swordfish»\n## Attachment: .env.local\n\n# a\nA=«b»\n",
		`k.txt {"kty":"EC","x":"` + random("m", 43) + `","d":"«` + random("n", 43) + `»"}`,
		"m.eml ## Attachment: .pgpass\n\n«h:5432:db:ann:swordfish»\n\n## Attachment: Prod.env\n\nA=«b»\n## Attachment: master.key\n\n«0a1b2c»\n\n## Attachment: talk.key\n\nOur year\n",
		"a.ts const password: string = \"«hunter22»\"; db.setPassword(\"«hunter22»\"); log(\"password \"+name1+\"!\")",
		"a.c #define PASSWORD \"«hunter22»\"\nchar password[] = \"«hunter22»\";\nvar password string = `«hunter22»`\npassword = b'«hunter22»'\nget_password(\"prompt\")",
		"a.sql CREATE USER a WITH PASSWORD '«hunter22»';\nCREATE USER b IDENTIFIED BY '«swordfish»';\n",
		"a.tf variable \"db_password\" {\n  description = \"No default\"\n  default = \"«hunter22»\"\n}\n",
		"a.plist <key>Password</key>\n<string>«swordfish»</string>\n<key>User</key>\n<string>ann</string>\n",
		"a.xml <w:Password>«swordfish»</w:Password><Pass encoding=\"base64\">«c3dvcmQ=»</Pass>\n<password>\n  «swordfish»\n</password>\n<name>db.password</name>\n<value>«swordfish»</value><keyMaterial>«swordfish»</keyMaterial>",
		"a.yml password:\n  value: «swordfish»\nb: {\"password\": {\"value\": \"«swordfish»\"}}\nbindpw «swordfish»\ndsn: ann:«swordfish»@tcp(db)/x\n---\nkind: \"Secret\"\ndata:\n  a: «b»\n",
		`s.json [{"data": {"a": "open"}}, {"data": {"a": "«b»", "c": "«d»"}, "kind": "Secret", "last": "{\"data\":{\"a\":\"«b»\"}}"}, {"data": {"a": "open"}}]`,
		"n.md curl -s \\\n  -u ann:«swordfish» \\\n  x\npostgres://ann:«a/b1c2d3»@db/x http://host:80/a1b2c@d http://host:port/a1b2c@d\n",
		"n.md __Password:__ «swordfish»\nMot de passe\u202f: «swordfish»\nCONTRASEÑA: «swordfish»\nПАРОЛЬ: «swordfish»\nPassword.....: «swordfish»\nPassword—«hunter22»\n",
		"n.md Das Passwort lautet «hunter22»\nYour password has been reset to «hunter22».\n> Password:\n> «hunter22»\nPassword\n«hunter22»\nPassword\nChoose one.\n",
		"n.md PIN2: «4821»\nPIN-Nr.: «4821»\nPIN: **«4821»**\nPIN:\n«4821»\n",
		"c.csv site,pw,pass,Passwords,Password/PIN,Gäste Passwort,Pass/Fail\na,«hunter22»,«hunter22»,«hunter22»,«sword»,«sword»,run123\nb,12,ok,3,,,x\n",
		"c.csv Our logins\n\nsite, user, password\na, ann, «swordfish»\n",
		"n.rst +---+---+\n| User | Password |\n+===+===+\n| a | «sword» |\n+---+---+\n| b | «fish» |\n+---+---+\n\n user | password\n---+---\n a | «sword»\n",

		`a.c #define ID_PSK "\x00\x50\xf2"; result_pass("%-31s\n"); // is identified by 'format'`,
		"a.go token = next()\npassword := os.Getenv(\"PASSWORD\")\nkey = \"name\"\nprint(\"Password: \", x, \"a1b2c3\")\nif password == \"abc123\" {}",
		"n.md token = next()\npassword = getpass()\npassword: string\nThe password is incorrect.\nPassword: see the vault\nkey: value\nsecret: yes\n",
		"n.md password = self.password\nThe token is valid for 3600s. A key is 32 bytes.\nhttp://host:8080?to=a@b https://user:password@host",
		"c.yml password: ${DB_PASSWORD}\ntoken: <your token>\nsecret: \"{{ vault }}\"\npassword_file: /run/secrets/db\npassword:\n  min: 8\nuse_password: true\nmax_tokens: 4096\n",
		`c.json {"key": "` + strings.Repeat("9f86d081", 8) + `", "password_hash": "abc123", "password": "$2b$10$abcdefgh", "secret": "", "author": "Ann", "forgotPassword": "Forgot your password?"}`,
		"n.txt gh" + "p_" + strings.Repeat("x", 36) + " AK" + "IAIOSFODNN7EXAMPLE task-runner-with-a-very-long-name-that-goes-on sk-learn-is-a-library-with-a-long-name-too",
		`a.go pem := "-----BEGIN PRIVATE KEY-----\n" + body + "\n-----END PRIVATE KEY-----"`,
		"a.yml secrets:\n  - db_password\n  - name: default-token-x7f2k\ntokens: [the, cat]\npasswords:\n  min_length: 8\nkeys:\n  - a1b2c3d4e5\n",
		"a.yml analog-pass:\n  required:\n    - pins\ntokens:\n  $ref: '#/components/a_b1'\n",
		"n.rst Passwords\n=========\n\nContents\n",
		"words.txt passport\npassword\npasswords\npast\n",
		"n.md The machine needs login and password again.\nPassword, user and host are set.\nThen, save it.\n",
		"c.txt " + secrettest.Armour("CERTIFICATE", secrettest.KeyLines("c")),
	}
)

func keyCases() []string {
	lines := secrettest.KeyLines("k")
	var marked []string
	for _, line := range lines {
		marked = append(marked, "«"+line+"»")
	}
	key := secrettest.Armour("RSA PRIVATE KEY", marked)
	inJSON := strings.ReplaceAll(secrettest.Armour("PRIVATE KEY", []string{"«" + strings.Join(lines, "\n") + "»"}), "\n", `\n`)
	return []string{
		"a.txt # mine\n" + key + "after\n",
		"a.crt " + secrettest.Armour("CERTIFICATE", secrettest.KeyLines("c")) + key,
		"a.txt > > " + strings.ReplaceAll(key, "\n", "\n> > "),
		"a.c // " + strings.ReplaceAll(key, "\n", "\n// "),
		"a.java \"" + strings.ReplaceAll(key, "\n", "\\n\" +\n    \""),
		"a.html " + strings.ReplaceAll(key, "\n", "<br>\n"),
		"a.txt " + inJSON,
		"a.txt " + strings.ReplaceAll(inJSON, "/", `\/`),
		"a.txt " + secrettest.Armour("PGP PRIVATE KEY BLOCK", append([]string{"Version: 2", ""}, append(marked, "«=Ab1c»")...)),
		"a.txt " + secrettest.Armour("RSA PRIVATE KEY", append([]string{"Proc-Type: 4,ENCRYPTED", "DEK-Info: AES-128-CBC,0123456789ABCDEF0123456789ABCDEF", ""}, marked...)),
		"a.txt cut:\n-----BEGIN OPENSSH PRIVATE KEY-----\n" + strings.Join(marked, "\n") + "\n\nRegards\n",
		"a.txt Public-Lines: 1\n" + random("p", 64) + "\nPrivate-Lines: 4\n" + strings.Join(marked, "\n") + "\nPrivate-MAC: 00\n",
		"a.ovpn <key>\n" + key + "</key>\n" + secrettest.Armour("OpenVPN Static key V1", []string{"«" + strings.Repeat("0a1b2c3d", 4) + "»"}),
	}
}

// parse returns a case's syntax, its text, and that text as it should be masked.
func parse(c string) (syntax Syntax, text, masked string) {
	name, rest, _ := strings.Cut(c, " ")
	for i, part := range strings.Split(strings.ReplaceAll(rest, "»", "«"), "«") {
		if text += part; i%2 == 1 {
			part = Mark
		}
		masked += part
	}
	return SyntaxOf(name), text, masked
}

func TestWhatIsMasked(t *testing.T) {
	for _, c := range append(keyCases(), named...) {
		for _, lineEnd := range []string{"\n", "\r\n", "\r"} {
			syntax, text, want := parse(strings.ReplaceAll(c, "\n", lineEnd))
			got, _ := Mask([]byte(text), syntax)
			if string(got) != want {
				t.Errorf("got  %q\nwant %q", got, want)
				break
			}
			if again, found := Mask(got, syntax); found {
				t.Errorf("masking twice gives %q", again)
			}
		}
	}
}

func TestPiecesAddUpToTheWhole(t *testing.T) {
	var text []byte
	for range 12 {
		for _, c := range append(keyCases(), named...) {
			_, plain, _ := parse(c)
			text = append(append(text, plain...), strings.Repeat("\nplain words", 30)+"\n"...)
		}
	}
	want, _ := Mask(text, Prose)
	var got []byte
	for start := 0; start < len(text); start += 4999 {
		end, from := min(start+4999, len(text)), max(start-Reach, 0)
		piece, _ := MaskPiece(text[from:min(end+Reach, len(text))], start-from, end-from, Prose)
		got = append(got, piece...)
	}
	if len(text) < 3*Reach || !bytes.Equal(got, want) {
		t.Errorf("the pieces of %d bytes give %d, and the whole %d", len(text), len(got), len(want))
	}
}

func TestEditsKeepValuesHidden(t *testing.T) {
	const text = "user: ann\npassword: \"swordfish\"\nnote: [secret]\n"
	for _, c := range []struct {
		find, replace, want string
		err                 error
	}{
		{find: "ann", replace: "bo", want: "user: bo\npassword: \"swordfish\"\nnote: [secret]\n"},
		{find: "password: \"[secret]\"\nnote: [secret]", replace: "db_password: \"[secret]\"\nn: [secret]", want: "user: ann\ndb_password: \"swordfish\"\nn: [secret]\n"},
		{find: "\"[secret]\"", replace: "new", want: "user: ann\npassword: new\nnote: [secret]\n"},
		{find: "password", replace: "word", err: ErrUnmasks},
		{find: "\"[secret]\"", replace: "\"x[secret]\"", err: ErrUnmasks},
		{find: "\"[secret]\"", replace: "[secret]", err: ErrUnmasks},
		{find: "\"[secret]\"", replace: "\"[secret]\" [secret]", err: ErrMarkCount},
		{find: "\"[sec", replace: "\"", err: ErrSplitsMark},
	} {
		e := NewEditor([]byte(text), Config)
		at := strings.Index(e.Masked, c.find)
		got, err := e.Apply([]Replacement{{at, at + len(c.find), c.replace}})
		if !errors.Is(err, c.err) || err == nil && string(got) != c.want {
			t.Errorf("%q to %q gives %q, %v", c.find, c.replace, got, err)
		}
	}
}

func FuzzFind(f *testing.F) {
	for _, c := range append(keyCases(), named...) {
		syntax, text, _ := parse(c)
		f.Add([]byte(text), uint8(syntax))
	}
	f.Fuzz(func(t *testing.T, text []byte, syntax uint8) {
		last := -1
		for _, s := range Find(text, Syntax(syntax%4)) {
			if s.Start <= last || s.End <= s.Start || bytes.ContainsAny(text[s.Start:s.End], "\r\n") {
				t.Fatalf("the span %v follows %d in %q", s, last, text)
			}
			last = s.End
		}
		if same, err := NewEditor(text, Syntax(syntax%4)).Apply(nil); err != nil || !bytes.Equal(same, text) {
			t.Fatalf("no edit gives %q, %v", same, err)
		}
	})
}

// BenchmarkFind has ordinary text, and texts that are all anchors.
func BenchmarkFind(b *testing.B) {
	source, err := os.ReadFile("../pool.go")
	if err != nil {
		b.Fatal(err)
	}
	for _, unit := range []string{
		string(source), "password=", "password: \"", "password=${", "key:|\n ", "secret:|\n", "sk-", "eyJ.", "://a:", "BEGIN PRIVATE KEY ", "token is ",
		"<key>", "key=\"\"\"", "bearer ", "\npassword: $A", `"d":"` + random("d", 40), "IBAAKBgQ", "key",
		"a\tpassword\n", ",password", "|password\n", "kind: Secret\n", "kind: Secret\n---\n", "curl ", "mysql",
		"tokens:\n ", "tokens:[", "- tokens:\n", "machine ", " pw:", "# Attachment: a.yml\n", "User Password\n", "PIN 1 ", ",pin", "pw - ",
	} {
		text := bytes.Repeat([]byte(unit), 1<<20/len(unit))
		b.Run(unit[:min(len(unit), 12)], func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				Find(text, Config)
			}
		})
	}
}
