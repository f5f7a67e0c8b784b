package vectors

import (
	"bytes"
	"cmp"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"inseam/indexer/meaning/kernel"
	"inseam/storage/model"
)

const dimensions = 384

var (
	space     = model.Space{Host: 1}
	testModel = Model{ID: [32]byte{1}, Centre: slices.Repeat([]float32{0.001}, dimensions)}
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, path string) *Store {
	s, err := Open(path)
	must(t, err)
	t.Cleanup(func() { must(t, s.Close()) })
	if !s.Model().Is(testModel) {
		must(t, s.Reset(testModel))
	}
	for _, d := range s.Documents() {
		s.Place(d.ID, space)
	}
	return s
}

// onTopic returns a vector that, like a text's, has much in common with some others.
func onTopic(r *rand.Rand, topics int) []float32 {
	vector := make([]float32, dimensions)
	for range 3 {
		topic := rand.New(rand.NewPCG(uint64(r.IntN(topics)), 0))
		for i := range vector {
			vector[i] += float32(topic.NormFloat64() + r.NormFloat64()/2)
		}
	}
	kernel.Unit(vector)
	return vector
}

func put(t testing.TB, s *Store, id model.RecordID, vector []float32) {
	must(t, s.Put(Document{ID: id, Space: space, Stamp: 1}, []Passage{{Key: uint64(id), End: 1, Vector: testModel.Pack(vector)}}))
}

func TestSearchAgreesWithAnExactScan(t *testing.T) {
	r, s := rand.New(rand.NewPCG(1, 1)), open(t, filepath.Join(t.TempDir(), "v"))
	all := make([][]float32, 5000)
	for id := range all {
		all[id] = onTopic(r, 60)
		put(t, s, model.RecordID(id), all[id])
	}
	for _, every := range []int{1, 7, 400} {
		const queries = 40
		agreed := 0
		for range queries {
			query, cosines := onTopic(r, 60), map[int]float32{}
			var exact []int
			for id := 0; id < len(all); id += every {
				exact, cosines[id] = append(exact, id), kernel.Dot(query, all[id])
			}
			slices.SortFunc(exact, func(a, b int) int { return cmp.Compare(cosines[b], cosines[a]) })
			matches, err := s.Search(Query{Model: testModel, Vector: query, Documents: 10, Pass: func(d Document) bool { return int(d.ID)%every == 0 }})
			must(t, err)
			for _, m := range matches[:10] {
				if slices.Contains(exact[:10], int(m.ID)) {
					agreed++
				}
			}
		}
		if recall := float64(agreed) / (10 * queries); recall < 0.98 {
			t.Errorf("recall is %.3f among one in %d", recall, every)
		}
	}
	if matches, _ := s.Search(Query{Model: Model{Centre: testModel.Centre}, Vector: all[0]}); matches != nil {
		t.Error("another model's vector was searched for")
	}
}

func TestDeletedVectorsLeaveTheFile(t *testing.T) {
	r, path := rand.New(rand.NewPCG(2, 2)), filepath.Join(t.TempDir(), "v")
	s, all := open(t, path), make([][]float32, 600)
	for id := range all {
		all[id] = onTopic(r, 60)
		put(t, s, model.RecordID(id), all[id])
	}
	for id := range 400 {
		must(t, s.Delete(model.RecordID(id)))
	}
	for _, step := range []func() error{func() error { return nil }, s.Compact} {
		must(t, step())
		data, err := os.ReadFile(path)
		must(t, err)
		for _, id := range []int{0, 399, 400, 599} {
			if bytes.Contains(data, testModel.Pack(all[id])) != (id >= 400) {
				t.Errorf("the file is wrong about vector %d", id)
			}
		}
	}
	matches, err := s.Search(Query{Model: testModel, Vector: all[500], Pass: func(Document) bool { return true }})
	if err != nil || matches[0].ID != 500 || s.Embedded(space) != 200 || s.size > 200*500 {
		t.Errorf("after compaction: %v, %v first, %d vectors in %d bytes", err, matches[0], s.Embedded(space), s.size)
	}
}

func TestADamagedFileGivesOnlyRightVectors(t *testing.T) {
	r, path := rand.New(rand.NewPCG(3, 3)), filepath.Join(t.TempDir(), "v")
	s, all := open(t, path), make([][]float32, 8)
	for id := range all {
		all[id] = onTopic(r, 60)
		put(t, s, model.RecordID(id), all[id])
	}
	sound, err := os.ReadFile(path)
	must(t, err)
	kept := 0
	for round := range 150 {
		data, at := bytes.Clone(sound), r.IntN(len(sound))
		if round%2 == 0 {
			data = data[:at]
		} else {
			data[at] ^= 1 << r.IntN(8)
		}
		must(t, os.WriteFile(path+"2", data, 0o600))
		damaged := open(t, path+"2")
		for _, d := range damaged.Documents() {
			passages := []Passage{{Key: uint64(d.ID)}}
			must(t, damaged.Fill(d.ID, passages))
			if !bytes.Equal(passages[0].Vector, testModel.Pack(all[d.ID])) {
				t.Fatalf("round %d: a wrong vector for %d", round, d.ID)
			}
			kept++
		}
		put(t, damaged, 9, all[0])
		must(t, damaged.Close())
	}
	if kept < 150*2 {
		t.Errorf("only %d vectors outlasted the damage", kept)
	}
}

func BenchmarkSearchAMillion(b *testing.B) {
	r, s := rand.New(rand.NewPCG(4, 4)), open(b, filepath.Join(b.TempDir(), "v"))
	pool := make([]Passage, 20000)
	for i := range pool {
		pool[i] = Passage{Key: uint64(i), Vector: testModel.Pack(onTopic(r, 500))}
	}
	for id := range 200_000 {
		passages := pool[r.IntN(len(pool)-5):][:5]
		for i := range passages {
			passages[i].Key = r.Uint64()
		}
		must(b, s.Put(Document{ID: model.RecordID(id), Space: space}, passages))
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	query := Query{Model: testModel, Vector: onTopic(r, 500), Documents: 40, Pass: func(Document) bool { return true }}
	for b.Loop() {
		_, err := s.Search(query)
		must(b, err)
	}
	b.ReportMetric(float64(memory.HeapAlloc)/1e6, "MB")
}
