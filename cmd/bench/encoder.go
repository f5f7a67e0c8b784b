package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"inseam/cmd/bench/engine"
	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/report"
	"inseam/indexer/meaning/bert"
	"inseam/indexer/meaning/kernel"
	"inseam/indexer/meaning/vectors"
	"inseam/storage/model"
)

// measureEncoder runs inseam's encoder and vector search in this process, as no tool shows them alone.
func measureEncoder(ctx context.Context, t *trial, reference *engine.Reference, passages []engine.Passage, queries []string) error {
	folder, _, err := t.fetchModels(ctx)
	if err != nil {
		return err
	}
	m, err := bert.Open(folder, filepath.Join(t.models, "quantised"), kernel.Sets()[0])
	if err != nil {
		return err
	}
	defer m.Close()
	embed := func(texts []string) (all [][]float32, tokens float64) {
		for _, text := range texts {
			in := m.Encode(text, m.MaxTokens())
			all, tokens = append(all, m.Embed(in)), tokens+float64(len(in.IDs))
		}
		return all, tokens
	}
	texts := make([]string, len(passages))
	for i, p := range passages {
		texts[i] = p.Text
	}
	sample := texts[:min(len(texts), 200)]
	before := proc.OwnCPU()
	first, tokens := embed(sample)
	rate := tokens / (proc.OwnCPU() - before).Seconds()
	for _, peer := range []struct {
		precision string
		target    float64
	}{{"fp32", 2}, {"int8", 1}} {
		cpu, vector, err := reference.Time(sample, peer.precision)
		if err != nil {
			return err
		} else if cosine := kernel.Dot(vector, first[0]); cosine < 0.95 {
			return fmt.Errorf("ONNX Runtime's %s gives another vector, at a cosine of %.3f", peer.precision, cosine)
		}
		line := "Tokens embedded a CPU second, beside " + peer.precision
		t.record(own, line, rate, report.PerSecond, better(peer.target))
		t.record("ONNX Runtime", line, tokens/cpu.Seconds(), report.PerSecond)
	}
	t.record(own, "Share of the CPU's peak", 100*rate*float64(m.Products())/peakProducts(), report.Percent)
	rest, _ := embed(texts[len(sample):])
	asked, _ := embed(queries[:min(len(queries), 300)])
	return measureRecall(t, append(first, rest...), asked)
}

// peakProducts is how many products of bytes a CPU second gives with all of them in the nearest caches.
func peakProducts() float64 {
	const rows, inputs, outputs = 24, 1536, 64
	set, in, out := kernel.Sets()[0], kernel.NewBytes(rows, inputs), kernel.NewMatrix(rows, outputs)
	layer := set.NewLinear(make([]float32, inputs*outputs), make([]float32, outputs))
	set.Quantize(in, kernel.NewMatrix(rows, inputs), rows)
	start, rounds := proc.OwnCPU(), 0
	for ; proc.OwnCPU()-start < time.Second/2; rounds += 100 {
		for range 100 {
			set.Multiply(out, in, layer)
		}
	}
	return float64(rounds*rows*inputs*outputs) / (proc.OwnCPU() - start).Seconds()
}

// measureRecall compares the vector search with an exact one in float32.
func measureRecall(t *trial, all, queries [][]float32) error {
	store, err := vectors.Open(filepath.Join(t.newDir(), "vectors"))
	if err != nil {
		return err
	}
	defer store.Close()
	// As in inseam, a few texts give the centre.
	made := vectors.Model{Centre: vectors.Mean(all[:min(len(all), 16)])}
	err = store.Reset(made)
	for id, vector := range all {
		err = errors.Join(err, store.Put(vectors.Document{ID: model.RecordID(id)}, []vectors.Passage{{Vector: made.Pack(vector)}}))
	}
	if err != nil {
		return err
	}
	for _, every := range []int{1, 10} {
		var agreed, wanted float64
		for _, query := range queries {
			exact, cosines := []int{}, make([]float32, len(all))
			for id := 0; id < len(all); id += every {
				exact, cosines[id] = append(exact, id), kernel.Dot(query, all[id])
			}
			slices.SortFunc(exact, func(a, b int) int { return cmp.Compare(cosines[b], cosines[a]) })
			exact = exact[:min(10, len(exact))]
			found, err := store.Search(vectors.Query{Model: made, Vector: query, Documents: 40, Pass: func(d vectors.Document) bool { return int(d.ID)%every == 0 }})
			if err != nil {
				return err
			}
			for _, m := range found[:len(exact)] {
				agreed, wanted = agreed+oneIf(slices.Contains(exact, int(m.ID))), wanted+1
			}
		}
		t.record(own, fmt.Sprintf("Vector search among %d%% of the documents", 100/every), agreed/wanted, report.Recall, bound(.98))
	}
	return nil
}
