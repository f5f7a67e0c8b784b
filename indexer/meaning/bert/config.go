package bert

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"inseam/indexer/meaning/kernel"
)

const (
	configFile    = "config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
	modulesFile   = "modules.json"
	poolingFile   = "1_Pooling/config.json"
	lengthFile    = "sentence_bert_config.json"
	promptsFile   = "config_sentence_transformers.json"
)

// A model's folder has all of RequiredFiles, and sentence-transformers adds OptionalFiles.
var (
	RequiredFiles = []string{configFile, tokenizerFile, weightsFile}
	OptionalFiles = []string{modulesFile, poolingFile, lengthFile, promptsFile}
)

// config gathers what the folder's JSON files say.
type config struct {
	Type          string   `json:"model_type"`
	Architectures []string `json:"architectures"`
	Activation    string   `json:"hidden_act"`
	PositionType  string   `json:"position_embedding_type"`
	Width         int      `json:"hidden_size"`
	Inner         int      `json:"intermediate_size"`
	Heads         int      `json:"num_attention_heads"`
	Layers        int      `json:"num_hidden_layers"`
	Vocabulary    int      `json:"vocab_size"`
	Positions     int      `json:"max_position_embeddings"`
	TokenTypes    int      `json:"type_vocab_size"`
	Padding       int      `json:"pad_token_id"`
	Epsilon       float32  `json:"layer_norm_eps"`

	PoolFirst bool              `json:"pooling_mode_cls_token"`
	PoolMean  bool              `json:"pooling_mode_mean_tokens"`
	Pooling   string            `json:"pooling_mode"`
	MaxTokens int               `json:"max_seq_length"`
	Prompts   map[string]string `json:"prompts"`
}

func readConfig(dir string) (*config, error) {
	c := &config{PoolMean: true, TokenTypes: 2, Epsilon: 1e-12}
	var modules []struct{ Type string }
	for name, into := range map[string]any{configFile: c, poolingFile: c, lengthFile: c, promptsFile: &struct{ Prompts *map[string]string }{&c.Prompts}, modulesFile: &modules} {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if errors.Is(err, fs.ErrNotExist) && name != configFile {
			continue
		} else if err != nil {
			return nil, err
		}
		if err := json.Unmarshal(data, into); err != nil {
			return nil, fmt.Errorf("%s is cut short or damaged: %w", name, err)
		}
	}
	for _, module := range modules {
		if kind := strings.TrimPrefix(filepath.Ext(module.Type), "."); !slices.Contains([]string{"Transformer", "Pooling", "Normalize"}, kind) {
			return nil, fmt.Errorf("%s: the module %q is not supported", modulesFile, module.Type)
		}
	}
	if c.Pooling != "" {
		c.PoolFirst, c.PoolMean = c.Pooling == "cls", c.Pooling == "mean"
	}
	c.PoolFirst = c.PoolFirst || c.reranks()
	c.MaxTokens = min(cmp.Or(c.MaxTokens, 512), 512, c.Positions-c.firstPosition())
	return c, c.check()
}

func (c *config) check() error {
	outside := func(n int) bool { return n < 1 || n > 1<<20 }
	switch {
	case !slices.Contains([]string{"bert", "roberta", "xlm-roberta"}, c.Type):
		return fmt.Errorf("a model of type %q is not supported, only bert, roberta and xlm-roberta; serve it, and use --meaning-url", c.Type)
	case c.Activation != "gelu":
		return fmt.Errorf("the activation %q is not supported", c.Activation)
	case cmp.Or(c.PositionType, "absolute") != "absolute":
		return fmt.Errorf("position embeddings of type %q are not supported", c.PositionType)
	case slices.ContainsFunc([]int{c.Width, c.Inner, c.Heads, c.Layers, c.Vocabulary, c.Positions, c.TokenTypes, c.MaxTokens - 8, c.Padding + 1}, outside):
		return fmt.Errorf("%s is damaged: a size is missing or absurd", configFile)
	case c.Width%kernel.Width != 0 || c.Inner%kernel.Width != 0 || c.Width%(c.Heads*kernel.HeadWidth) != 0:
		return fmt.Errorf("only layers in multiples of %d and heads in multiples of %d are supported", kernel.Width, kernel.HeadWidth)
	case !c.PoolFirst && !c.PoolMean:
		return errors.New("only pooling by the mean or by the first token is supported")
	}
	return nil
}

func (c *config) reranks() bool {
	return slices.ContainsFunc(c.Architectures, func(a string) bool { return strings.HasSuffix(a, "ForSequenceClassification") })
}

// firstPosition is where RoBERTa starts to count.
func (c *config) firstPosition() int {
	if c.Type == "bert" {
		return 0
	}
	return c.Padding + 1
}
