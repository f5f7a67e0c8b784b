// Package meaningtest makes tiny models, and serves them as a hub does, for tests.
package meaningtest

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const width = 256

// Synonyms has a line for each thing that the tiny encoder knows. The words of a line
// have one embedding, so texts are near each other when they speak of the same things.
// Other words mean nothing to it.
const Synonyms = `pets pet cat dog animals
allowed permitted tolerated
kill abort cancel
queries query statement statements
long slow overdue
car automobile vehicle
repair mend fix
doctor physician
money cash funds
boat ship vessel`

type object = map[string]any

// weights is a safetensors file in the making.
type weights struct {
	header object
	data   bytes.Buffer
	random *rand.Rand
}

func (w *weights) numbers(n int, mean, spread float64) []float32 {
	numbers := make([]float32, n)
	for i := range numbers {
		numbers[i] = float32(mean + spread*w.random.NormFloat64())
	}
	return numbers
}

func (w *weights) add(name string, numbers []float32, shape ...int) {
	start := w.data.Len()
	_ = binary.Write(&w.data, binary.LittleEndian, numbers) // A buffer takes all.
	w.header[name] = object{"dtype": "F32", "shape": shape, "data_offsets": []int{start, w.data.Len()}}
}

func (w *weights) linear(name string, outputs int) {
	w.add(name+".weight", w.numbers(outputs*width, 0, 0.01), outputs, width)
	w.add(name+".bias", w.numbers(outputs, 0, 0), outputs)
}

func (w *weights) norm(name string) {
	w.add(name+".LayerNorm.weight", w.numbers(width, 1, 0), width)
	w.add(name+".LayerNorm.bias", w.numbers(width, 0, 0), width)
}

// Encoder writes a BERT encoder of one layer, and returns its folder. Another seed
// gives a model that knows the same, with vectors that have nothing to do with these.
func Encoder(t testing.TB, seed uint64) string { return write(t, seed, "BertModel") }

// Reranker writes a cross-encoder whose scores are all close to zero.
func Reranker(t testing.TB) string { return write(t, 1, "BertForSequenceClassification") }

func write(t testing.TB, seed uint64, architecture string) string {
	w := &weights{header: object{}, random: rand.New(rand.NewPCG(seed, 0))}
	vocabulary := object{"[UNK]": 0, "[CLS]": 1, "[SEP]": 2}
	embeddings := make([]float32, len(vocabulary)*width)
	for line := range strings.Lines(Synonyms) {
		embedding := w.numbers(width, 0, 1)
		for _, word := range strings.Fields(line) {
			vocabulary[word] = len(vocabulary)
			embeddings = append(embeddings, embedding...)
		}
	}
	w.add("embeddings.word_embeddings.weight", embeddings, len(vocabulary), width)
	w.add("embeddings.position_embeddings.weight", w.numbers(512*width, 0, 0), 512, width)
	w.add("embeddings.token_type_embeddings.weight", w.numbers(2*width, 0, 0), 2, width)
	w.norm("embeddings")
	// Tokens that mean nothing stay at zero, which attention would move them from.
	w.add("encoder.layer.0.attention.self.value.weight", w.numbers(width*width, 0, 0), width, width)
	w.add("encoder.layer.0.attention.self.value.bias", w.numbers(width, 0, 0), width)
	for _, name := range []string{"attention.self.query", "attention.self.key", "attention.output.dense", "intermediate.dense", "output.dense"} {
		w.linear("encoder.layer.0."+name, width)
	}
	w.norm("encoder.layer.0.attention.output")
	w.norm("encoder.layer.0.output")
	w.linear("pooler.dense", width)
	w.linear("classifier", 1)

	encode := func(v object) []byte {
		data, err := json.Marshal(v)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	header, dir := encode(w.header), t.TempDir()
	for name, data := range map[string][]byte{
		"model.safetensors": fmt.Appendf(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), "%s%s", header, w.data.Bytes()),
		"config.json": encode(object{
			"model_type": "bert", "architectures": []string{architecture}, "hidden_act": "gelu", "layer_norm_eps": 1e-5,
			"hidden_size": width, "intermediate_size": width, "num_attention_heads": 8, "num_hidden_layers": 1,
			"vocab_size": len(vocabulary), "max_position_embeddings": 512,
		}),
		"tokenizer.json": encode(object{
			"added_tokens":   []object{{"id": 1, "content": "[CLS]"}, {"id": 2, "content": "[SEP]"}},
			"normalizer":     object{"type": "BertNormalizer", "clean_text": true, "lowercase": true},
			"pre_tokenizer":  object{"type": "BertPreTokenizer"},
			"post_processor": object{"type": "BertProcessing", "cls": []any{"[CLS]", 1}, "sep": []any{"[SEP]", 2}},
			"model":          object{"type": "WordPiece", "vocab": vocabulary, "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100},
		}),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
