// Package bert runs BERT, RoBERTa and XLM-RoBERTa models, as encoders of text and as
// cross-encoders that score a passage for a query.
//
// A model is a folder as Hugging Face has it. Its weights are quantised once into a
// cache file, which is mapped, so that they cost no memory that the system cannot take back.
package bert

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/blevesearch/mmap-go"

	"inseam/indexer/meaning/kernel"
	"inseam/indexer/meaning/tokenizer"
)

// Model is safe for concurrent use, until Close.
type Model struct {
	*tokenizer.Tokenizer
	config *config
	set    *kernel.Set
	cache  mmap.MMap
	rooms  sync.Pool

	words            []byte
	positions, types []float32
	norm             *kernel.Norm
	layers           []layer
	// A cross-encoder's score is weights · tanh(pooler(first token)) + bias.
	pooler        *kernel.Linear
	weights, bias []float32
}

type layer struct {
	query, key, value, output, up, down *kernel.Linear
	attended, fed                       *kernel.Norm
}

// Open loads the model in dir for a set of kernels. Its cache file is in cacheDir, and
// is made anew when it is missing or damaged, or when the folder has changed.
func Open(dir, cacheDir string, set *kernel.Set) (*Model, error) {
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	m := &Model{config: c, set: set}
	data, err := os.ReadFile(filepath.Join(dir, tokenizerFile))
	if err != nil {
		return nil, err
	}
	if m.Tokenizer, err = tokenizer.Parse(data); err != nil {
		return nil, fmt.Errorf("%s: %w", tokenizerFile, err)
	}
	if m.Size() > c.Vocabulary {
		return nil, fmt.Errorf("%s has %d tokens, and the model only %d", tokenizerFile, m.Size(), c.Vocabulary)
	}
	path, err := cachePath(cacheDir, dir, set)
	if err != nil {
		return nil, err
	}
	if m.cache, err = mapCache(path); err != nil {
		if err := writeCache(path, dir, c, set); err != nil {
			return nil, err
		}
		if m.cache, err = mapCache(path); err != nil {
			return nil, err
		}
	}
	rest := mapped(m.cache)
	m.bind(c, &rest)
	m.rooms.New = func() any { return newRoom(c) }
	return m, nil
}

// bind takes every parameter, in an order that the cache file's layout follows.
func (m *Model) bind(c *config, from arrays) {
	norm := func(name string) *kernel.Norm {
		return kernel.NewNorm(from.floats(name+".LayerNorm.weight", c.Width), from.floats(name+".LayerNorm.bias", c.Width), c.Epsilon)
	}
	m.words = from.table("embeddings.word_embeddings.weight", c.Vocabulary, c.Width)
	m.positions = from.floats("embeddings.position_embeddings.weight", c.Positions, c.Width)
	m.types = from.floats("embeddings.token_type_embeddings.weight", c.TokenTypes, c.Width)
	m.norm = norm("embeddings")
	for n := range c.Layers {
		name := fmt.Sprintf("encoder.layer.%d.", n)
		m.layers = append(m.layers, layer{
			query:    from.linear(name+"attention.self.query", c.Width, c.Width),
			key:      from.linear(name+"attention.self.key", c.Width, c.Width),
			value:    from.linear(name+"attention.self.value", c.Width, c.Width),
			output:   from.linear(name+"attention.output.dense", c.Width, c.Width),
			attended: norm(name + "attention.output"),
			up:       from.linear(name+"intermediate.dense", c.Inner, c.Width),
			down:     from.linear(name+"output.dense", c.Width, c.Inner),
			fed:      norm(name + "output"),
		})
	}
	if c.reranks() {
		pooler, classifier := "pooler.dense", "classifier"
		if c.Type != "bert" {
			pooler, classifier = "classifier.dense", "classifier.out_proj"
		}
		m.pooler = from.linear(pooler, c.Width, c.Width)
		m.weights, m.bias = from.floats(classifier+".weight", 1, c.Width), from.floats(classifier+".bias", 1)
	}
}

// Digest is the SHA-256 of the model's files, wherever they lie.
func (m *Model) Digest() string {
	return hex.EncodeToString(m.cache[len(m.cache)-trailerSize:][:sha256.Size])
}

// Reranks reports whether the model is a cross-encoder.
func (m *Model) Reranks() bool { return m.config.reranks() }

// MaxTokens is the length of the longest input.
func (m *Model) MaxTokens() int { return m.config.MaxTokens }

// Products is how many multiplications the linear layers take for one token.
func (m *Model) Products() int {
	c := m.config
	return c.Layers * (4*c.Width + 2*c.Inner) * c.Width
}

// Prompts returns what the model's folder says to put before a query and before a passage.
func (m *Model) Prompts() (query, passage string) {
	p := m.config.Prompts
	return p["query"], cmp.Or(p["document"], p["passage"])
}

// Close unmaps the weights. No other call may be running.
func (m *Model) Close() error { return m.cache.Unmap() }
