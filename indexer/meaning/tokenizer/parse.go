package tokenizer

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// step is a normalizer or a pre-tokenizer, with the fields of every kind.
type step struct {
	Type          string
	Normalizers   []step
	Pretokenizers []step

	CleanText    bool  `json:"clean_text"`
	ChineseChars bool  `json:"handle_chinese_chars"`
	StripAccents *bool `json:"strip_accents"`
	Lowercase    bool

	Charsmap []byte `json:"precompiled_charsmap"`
	Pattern  struct{ Regex, String string }
	Content  string

	AddPrefixSpace *bool  `json:"add_prefix_space"`
	PrependScheme  string `json:"prepend_scheme"`
}

type modelSpec struct {
	Type     string
	Vocab    json.RawMessage
	Merges   []json.RawMessage
	UnkToken string `json:"unk_token"`
	UnkID    int32  `json:"unk_id"`
	Prefix   string `json:"continuing_subword_prefix"`
	Longest  int    `json:"max_input_chars_per_word"`
}

type template struct {
	Type string
	Pair []struct {
		SpecialToken *struct{ ID string }
		Sequence     *struct {
			Type int `json:"type_id"`
		}
	}
	// The older kinds name these, each as its text and its id.
	Cls, Sep [2]any
}

// Parse reads a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	var spec struct {
		Added      []addedToken `json:"added_tokens"`
		Normalizer step
		Splitter   step     `json:"pre_tokenizer"`
		Template   template `json:"post_processor"`
		Model      modelSpec
	}
	if err := json.Unmarshal(data, &spec); err != nil {
		return nil, fmt.Errorf("it is cut short or damaged: %w", err)
	}
	t := &Tokenizer{added: slices.DeleteFunc(spec.Added, func(a addedToken) bool { return a.Content == "" || a.ID < 0 })}
	for _, err := range []error{t.addNormalizer(spec.Normalizer), t.addSplitter(spec.Splitter), t.setModel(spec.Model), t.setTemplate(spec.Template)} {
		if err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (t *Tokenizer) addNormalizer(s step) error {
	var normalize func(string) string
	switch s.Type {
	case "", "Sequence":
		var err error
		for _, part := range s.Normalizers {
			err = errors.Join(err, t.addNormalizer(part))
		}
		return err
	case "BertNormalizer":
		normalize = s.normalizeAsBERT
	case "NFC":
		normalize = norm.NFC.String
	case "NFKC":
		normalize = norm.NFKC.String
	case "Lowercase":
		normalize = strings.ToLower
	case "Precompiled":
		table, err := newCharacterMap(s.Charsmap)
		if err != nil {
			return err
		}
		normalize = table.normalize
	case "Replace":
		pattern, err := regexp.Compile(s.Pattern.Regex + regexp.QuoteMeta(s.Pattern.String))
		if err != nil {
			return err
		}
		normalize = func(text string) string { return pattern.ReplaceAllLiteralString(text, s.Content) }
	default:
		return fmt.Errorf("its normalizer %q is not supported", s.Type)
	}
	t.normalizers = append(t.normalizers, normalize)
	return nil
}

func (t *Tokenizer) addSplitter(s step) (err error) {
	prefix := s.AddPrefixSpace == nil || *s.AddPrefixSpace
	switch {
	case s.Type == "Sequence":
		for _, part := range s.Pretokenizers {
			err = errors.Join(err, t.addSplitter(part))
		}
	case s.Type == "BertPreTokenizer":
		t.splitters = append(t.splitters, strings.FieldsSeq, splitPunctuation)
	case s.Type == "WhitespaceSplit":
		t.splitters = append(t.splitters, strings.FieldsSeq)
	case s.Type == "Metaspace" && prefix && s.PrependScheme != "never":
		t.splitters = append(t.splitters, splitMetaspace)
	case s.Type == "ByteLevel" && !prefix:
		t.splitters = append(t.splitters, splitAsGPT2)
	default:
		err = fmt.Errorf("its pre-tokenizer %q is not supported", s.Type)
	}
	return err
}

func (t *Tokenizer) setModel(m modelSpec) (err error) {
	switch {
	case m.Type == "BPE" || m.Type == "" && m.Merges != nil:
		t.model, err = newBPE(m)
	case m.Type == "WordPiece" || m.Type == "" && m.Longest > 0:
		t.model, err = newWordPiece(m)
	case m.Type == "Unigram" || m.Type == "":
		t.model, err = newUnigram(m)
	default:
		err = fmt.Errorf("its model %q is not supported", m.Type)
	}
	return err
}

func (t *Tokenizer) setTemplate(p template) error {
	var names []any
	switch p.Type {
	case "BertProcessing":
		names, t.secondType = []any{p.Cls[0], p.Sep[0], p.Sep[0]}, 1
	case "RobertaProcessing":
		names = []any{p.Cls[0], p.Sep[0], p.Sep[0], p.Sep[0]}
	case "TemplateProcessing":
		for _, part := range p.Pair {
			if part.SpecialToken != nil {
				names = append(names, part.SpecialToken.ID)
			} else if part.Sequence != nil {
				t.secondType = part.Sequence.Type
			}
		}
	}
	var ids []int32
	for _, name := range names {
		if i := slices.IndexFunc(t.added, func(a addedToken) bool { return a.Content == name }); i >= 0 {
			ids = append(ids, t.added[i].ID)
		}
	}
	if len(ids) != len(names) || len(ids) < 3 || len(ids) > 4 {
		return fmt.Errorf("its post-processor %q is not supported", p.Type)
	}
	t.first, t.between, t.last = ids[0], ids[1:len(ids)-1], ids[len(ids)-1]
	return nil
}

// pieces is a vocabulary's tokens by their text.
type pieces map[string]int32

func parsePieces(data []byte) (p pieces, err error) {
	if err := json.Unmarshal(data, &p); err != nil {
		return nil, fmt.Errorf("its vocabulary is damaged: %w", err)
	}
	for piece, id := range p {
		if id < 0 {
			return nil, fmt.Errorf("its vocabulary is damaged at %q", piece)
		}
	}
	return p, nil
}

func (p pieces) size() (size int) {
	for _, id := range p {
		size = max(size, int(id)+1)
	}
	return size
}
