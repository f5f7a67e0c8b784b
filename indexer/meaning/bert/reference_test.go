//go:build integration

package bert

import (
	"bytes"
	"encoding/json"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"inseam/indexer/meaning/hub"
	"inseam/indexer/meaning/kernel"
)

// One model for each kind of tokenizer, pooling and head.
var realModels = []string{
	"ibm-granite/granite-embedding-107m-multilingual",
	"ibm-granite/granite-embedding-30m-english",
	"sentence-transformers/all-MiniLM-L6-v2",
	"cross-encoder/ms-marco-MiniLM-L6-v2",
}

var samples = []string{
	"are pets allowed",
	"One cat is permitted, provided that the tenant's deposit covers it. They're not to keep dogs; we'll inspect the flat twice a year.",
	"statement_timeout (integer): Abort any statement that takes more than the specified amount of time. A value of zero (the default) disables the timeout.",
	"Die Kündigungsfrist beträgt drei Monate. Straße, ÄÖÜ, İstanbul, ﬁnal ½ ① Ｆｕｌｌ cafe\u0301 œuvre",
	"东京は日本の首都です。北京是中国的首都，人口约２１００万。서울은 대한민국의 수도이다.",
	"Договор аренды заключён на год. Η ΣΥΜΒΑΣΗΣ λήγει. عقد الإيجار لمدة سنة. חוזה שכירות. किराये का अनुबंध. สัญญาเช่า",
	"static int parse_hdr(struct sk_buff *skb, u32 len)\n{\n\tif (len > 0x7fff)\r\n\t\treturn -EINVAL;   /* <s>too</s> long [SEP] <mask> */\n}",
	"| item | price |\n|---|---|\n| tea 🍵 👩‍👩‍👧 | $3.50 |\n\n\nhttps://example.org/a_b?x=1&y=%20\u00a0\u200b\u00ad\ufeff end",
	strings.Repeat("The committee met on Tuesday to discuss the budget, and put off the vote on the new library until 2031. ", 11),
}

func fetchReal(t testing.TB, name string) (dir, cache string) {
	cache = filepath.Join(os.Getenv("INSEAM_TOOLS"), "models")
	dir, err := (&hub.Client{Endpoint: os.Getenv("HF_ENDPOINT"), Dir: cache}).Fetch(t.Context(), name, RequiredFiles, OptionalFiles)
	if err != nil {
		t.Fatal(err)
	}
	return dir, filepath.Join(cache, "quantised")
}

// scrambled returns the samples, and then texts made of bits of them.
func scrambled() []string {
	texts, all, r := slices.Clone(samples), []rune(strings.Join(samples[:len(samples)-1], " ")), rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		var text []rune
		for range 12 {
			text = append(text, all[r.IntN(len(all)-6):][:1+r.IntN(6)]...)
		}
		texts = append(texts, string(text))
	}
	return texts
}

func TestRealModelsAgreeWithSentenceTransformers(t *testing.T) {
	texts := scrambled()
	var folders []string
	for _, name := range realModels {
		dir, _ := fetchReal(t, name)
		folders = append(folders, dir)
	}
	request, _ := json.Marshal(map[string]any{"folders": folders, "texts": texts, "run": len(samples), "query": samples[0]})
	python := exec.Command(filepath.Join(os.Getenv("INSEAM_TOOLS"), "reference/bin/python"), "testdata/reference.py")
	var complaints bytes.Buffer
	python.Stdin, python.Stderr = bytes.NewReader(request), &complaints
	output, err := python.Output()
	var answers []struct {
		Tokens  [][]int32
		Vectors [][]float32
		Scores  []float64
	}
	if err != nil || json.Unmarshal(output, &answers) != nil || len(answers) != len(realModels) {
		t.Fatalf("the reference failed: %v\n%s", err, &complaints)
	}
	sets := kernel.Sets()
	for n, want := range answers {
		for _, set := range sets[:max(1, len(sets)-1)] {
			t.Run(realModels[n]+"/"+set.Name, func(t *testing.T) {
				dir, cache := fetchReal(t, realModels[n])
				m, err := Open(dir, cache, set)
				if err != nil {
					t.Fatal(err)
				}
				defer m.Close()
				for i, text := range texts {
					if got := m.Encode(text, 512).IDs; !slices.Equal(got, want.Tokens[i]) {
						t.Fatalf("%+q has the tokens\n%v, want\n%v", text, got, want.Tokens[i])
					}
				}
				cosine, off := float32(1), 0.0
				for i, vector := range want.Vectors {
					cosine = min(cosine, kernel.Dot(vector, m.Embed(m.Encode(texts[i], m.MaxTokens()))))
				}
				for i, score := range want.Scores {
					off = max(off, math.Abs(score-float64(m.Score(m.EncodePair(samples[0], texts[i], m.MaxTokens())))))
				}
				t.Logf("the lowest cosine is %.4f, and scores are off by up to %.3f", cosine, off)
				if !(cosine >= 0.99 && off <= 0.4) {
					t.Fail()
				}
			})
		}
	}
}

func BenchmarkEmbed(b *testing.B) {
	dir, cache := fetchReal(b, realModels[0])
	for _, set := range kernel.Sets() {
		m, err := Open(dir, cache, set)
		if err != nil {
			b.Fatal(err)
		}
		for name, text := range map[string]string{"query": samples[0], "passage": samples[len(samples)-1]} {
			b.Run(set.Name+"/"+name, func(b *testing.B) {
				tokens := 0
				for b.Loop() {
					in := m.Encode(text, m.MaxTokens())
					m.Embed(in)
					tokens += len(in.IDs)
				}
				b.ReportMetric(float64(tokens)/b.Elapsed().Seconds(), "tokens/s")
			})
		}
		m.Close()
	}
}
