package vectors

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"inseam/indexer/meaning/kernel"
)

func randomUnit(r *rand.Rand, size int) []float32 {
	vector := make([]float32, size)
	for i := range vector {
		vector[i] = float32(r.NormFloat64())
	}
	kernel.Unit(vector)
	return vector
}

func TestAPackedVectorKeepsItsValuesAtAnySize(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 5))
	for _, size := range []int{2, 7, 8, 9, 65, 100, 384, 3072} {
		m, vector, query := Model{Centre: randomUnit(r, size)}, randomUnit(r, size), randomUnit(r, size)
		packed, back := m.Pack(vector), make([]float32, size)
		packed.AddTo(back, 1)
		for i, v := range back {
			if want := vector[i] - m.Centre[i]; math.Abs(float64(v-want)) > 0.026*float64(packed.scale()) {
				t.Fatalf("value %d of %d is %v, want %v", i, size, v, want)
			}
		}
		if got, want := packed.Dot(query), kernel.Dot(back, query); math.Abs(float64(got-want)) > 1e-5 {
			t.Errorf("the product of %d values is %v, want %v", size, got, want)
		}
		if !slices.Equal(packed.appendSigns(nil, size), signsOf(back)) {
			t.Errorf("the signs of %d values are wrong", size)
		}
	}
}

func TestRoundingErrorsCancelAlongTheCentre(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 6))
	m := Model{Centre: randomUnit(r, dimensions)}
	var along, across float64
	for range 100 {
		vector := randomUnit(r, dimensions)
		miss := func(query []float32) float64 {
			return math.Abs(float64(m.Pack(vector).Dot(query) + kernel.Dot(m.Centre, query) - kernel.Dot(vector, query)))
		}
		along, across = along+miss(m.Centre), across+miss(randomUnit(r, dimensions))
	}
	if along > across/4 {
		t.Errorf("the errors add up to %.4f along the centre, and %.4f in other directions", along, across)
	}
}
