package meaning

import "inseam/indexer/meaning/bert"

// pairTokens bounds a query and a passage together.
const pairTokens = 256

// reranker is a cross-encoder, with what the probes have shown about it.
type reranker struct {
	*bert.Model
	multilingual bool
}

func newReranker(m *bert.Model) *reranker {
	r := &reranker{Model: m}
	var questions, answers []string
	for question, answer := range eachProbe {
		questions, answers = append(questions, question), append(answers, answer)
	}
	// A multilingual model prefers the right answer in any language, nearly as much as in English.
	lead := func(question string) float64 { return r.score(question, answers[0]) - r.score(question, answers[1]) }
	var abroad float64
	for _, question := range translations {
		abroad += lead(question) / float64(len(translations))
	}
	r.multilingual = abroad > lead(questions[0])/2
	return r
}

func (r *reranker) score(query, passage string) float64 {
	return float64(r.Score(r.EncodePair(query, passage, min(pairTokens, r.MaxTokens()))))
}
