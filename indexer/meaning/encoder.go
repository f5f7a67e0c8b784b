package meaning

import (
	"context"
	_ "embed"
	"errors"
	"slices"
	"strings"

	"inseam/indexer/meaning/bert"
	"inseam/indexer/meaning/kernel"
	"inseam/indexer/meaning/vectors"
)

const maxDimensions = 8192

// probes has on each line a question and its answer, which have few words in common.
//
//go:embed probes.txt
var probes string

// translations are the first probe's question in other languages.
var translations = []string{
	"wann kann ich zum Arzt gehen", "quand puis-je voir un médecin", "我什么时候可以看医生", "いつ医者に診てもらえますか", "언제 의사를 만날 수 있나요",
}

// Short queries that are words, and as many that are not.
var (
	words    = strings.Split("invoice,elephant,broken window,sailing,tax refund,headache,Versicherung,poulet rôti,contraseña,путешествие,天气预报,compiler warnings,wedding,rent,volcano eruption,who is the owner", ",")
	nonsense = strings.Split("wqpzkt,jdhfgs ksjdfh,mnbvcxz,grulp fazzle,zyxxqorp,trxv plmq dkwz,snorfblat,qqqzzz,lkjhgfd,vrindle plonk wuzz,xkqj,uiopasdf,glorbnik zarf,nzzvtqhw,pfwxyl brrkt,quazzlefrump", ",")
)

var errModelChanged = errors.New("the embeddings server now runs another model")

// encoder is a model that embeds, with what the probes have shown about it.
type encoder struct {
	vectors.Model
	// local is nil for a server.
	local *bert.Model
	// run returns unit vectors. batch is how many texts it should get at once.
	run   func(ctx context.Context, texts []string) ([][]float32, error)
	batch int
	// The prompts go before the texts.
	queryPrompt, passagePrompt string

	// The usual cosines of a question with a text that is unrelated, and with its answer.
	// Models differ widely in both.
	unrelated, related float32
	multilingual       bool
	// The centres of the vectors of words, and of nonsense.
	words, nonsense []float32
	// witness, unless nil, is the vector of witnessText. A server is asked for it with
	// every request, so that a change of its model is noticed before vectors are mixed.
	witness     []float32
	witnessText string
}

// promptsFor returns the prompts of the families whose files do not name them.
func promptsFor(name string) (query, passage string) {
	switch name = strings.ToLower(name); {
	case strings.Contains(name, "e5-"):
		return "query: ", "passage: "
	case strings.Contains(name, "nomic-embed"):
		return "search_query: ", "search_document: "
	case strings.Contains(name, "bge-") && strings.Contains(name, "-en"), strings.Contains(name, "mxbai-embed"):
		return "Represent this sentence for searching relevant passages: ", ""
	}
	return "", ""
}

func eachProbe(yield func(question, answer string) bool) {
	for line := range strings.Lines(probes) {
		if question, answer, _ := strings.Cut(strings.TrimSpace(line), " | "); !yield(question, answer) {
			return
		}
	}
}

// calibrate embeds the probes.
func (e *encoder) calibrate(ctx context.Context, watch bool) error {
	var questions, answers []string
	for question, answer := range eachProbe {
		questions, answers = append(questions, e.queryPrompt+question), append(answers, e.passagePrompt+answer)
	}
	for _, translation := range translations {
		questions = append(questions, e.queryPrompt+translation)
	}
	asked, err := e.run(ctx, questions)
	if err != nil {
		return err
	}
	answered, err := e.run(ctx, answers)
	if err != nil {
		return err
	}
	if len(answered[0]) != len(asked[0]) {
		return errModelChanged
	}
	n := float32(len(answers))
	e.Centre = vectors.Mean(answered)
	if e.words, err = e.centreOf(ctx, words); err != nil {
		return err
	}
	if e.nonsense, err = e.centreOf(ctx, nonsense); err != nil {
		return err
	}
	for i, answer := range answered {
		for j, question := range asked[:len(answers)] {
			if cosine := kernel.Dot(question, answer); i == j {
				e.related += cosine / n
			} else {
				e.unrelated += cosine / n / (n - 1)
			}
		}
	}
	if !(e.related-e.unrelated > 0.02) {
		return errors.New("it does not tell related texts from unrelated ones, so it is damaged or not made for search")
	}
	// A multilingual model tells the right answer from the others in any language.
	var lead float32
	for _, question := range asked[len(answers):] {
		lead += (kernel.Dot(question, answered[0]) - kernel.Dot(question, e.Centre)) / float32(len(translations))
	}
	e.multilingual = lead > (e.related-e.unrelated)/2
	if watch {
		e.witness, e.witnessText = asked[0], questions[0]
	}
	return nil
}

func (e *encoder) centreOf(ctx context.Context, queries []string) ([]float32, error) {
	all, err := e.embed(ctx, e.queryPrompt, queries...)
	if err != nil {
		return nil, err
	} else if len(all[0]) != len(e.Centre) {
		return nil, errModelChanged
	}
	return vectors.Mean(all), nil
}

// sense places a query's vector between nonsense, at 0, and words, at 1.
func (e *encoder) sense(query []float32) float32 {
	lean := func(v []float32) float32 { return kernel.Dot(v, e.words) - kernel.Dot(v, e.nonsense) }
	return (lean(query) - lean(e.nonsense)) / (lean(e.words) - lean(e.nonsense))
}

// similarity turns a cosine into a scale that models share: 0 is unrelated, and 1 a good answer.
func (e *encoder) similarity(cosine float32) float64 {
	return float64((cosine - e.unrelated) / (e.related - e.unrelated))
}

// embed returns a unit vector for each text.
func (e *encoder) embed(ctx context.Context, prompt string, texts ...string) ([][]float32, error) {
	inputs := make([]string, len(texts), len(texts)+1)
	for i, text := range texts {
		inputs[i] = prompt + text
	}
	if e.witness != nil {
		inputs = append(inputs, e.witnessText)
	}
	all, err := e.run(ctx, inputs)
	if errors.As(err, new(refusedError)) && e.witness != nil && len(texts) > 0 {
		return e.embedApart(ctx, prompt, texts)
	}
	if err != nil {
		return nil, err
	}
	if e.witness != nil && !vectors.Alike(e.witness, all[len(texts)]) {
		return nil, errModelChanged
	}
	return all[:len(texts)], nil
}

// embedApart finds the texts that a server refuses, and shortens them. One that it refuses
// at any length gets a vector of zeros, which is near to nothing.
func (e *encoder) embedApart(ctx context.Context, prompt string, texts []string) (all [][]float32, _ error) {
	const shortest = 64
	if _, err := e.embed(ctx, prompt); err != nil {
		return nil, err // It refuses the witness too.
	}
	switch text := texts[0]; {
	case len(texts) == 1 && len(text) <= shortest:
		return [][]float32{make([]float32, len(e.witness))}, nil
	case len(texts) == 1:
		return e.embed(ctx, prompt, strings.ToValidUTF8(text[:len(text)*2/3], ""))
	}
	for half := range slices.Chunk(texts, (len(texts)+1)/2) {
		some, err := e.embed(ctx, prompt, half...)
		if err != nil {
			return nil, err
		}
		all = append(all, some...)
	}
	return all, nil
}
