package bert

import (
	"encoding/binary"
	"math"

	"inseam/indexer/meaning/kernel"
	"inseam/indexer/meaning/tokenizer"
)

// blockRows is how many tokens pass through the linear layers together: few enough for
// their activations to stay in the processor's second cache.
const blockRows = 72

// room is the memory that one input needs.
type room struct {
	// x has the tokens' states, and y what is to be added to them.
	x, y, inner kernel.Matrix
	attention   *kernel.Attention
	bytes       *kernel.Bytes
}

func newRoom(c *config) *room {
	return &room{
		x: kernel.NewMatrix(c.MaxTokens, c.Width), y: kernel.NewMatrix(c.MaxTokens, c.Width),
		inner:     kernel.NewMatrix(blockRows, c.Inner),
		attention: kernel.NewAttention(c.MaxTokens, c.Width, c.Heads),
		bytes:     kernel.NewBytes(c.MaxTokens, max(c.Width, c.Inner)),
	}
}

// Embed returns the unit vector of an input of at most MaxTokens.
func (m *Model) Embed(in tokenizer.Input) []float32 {
	r := m.rooms.Get().(*room)
	defer m.rooms.Put(r)
	vector := make([]float32, m.config.Width)
	for i := range m.forward(r, in) {
		for j, v := range r.x.Row(i) {
			vector[j] += v
		}
	}
	kernel.Unit(vector)
	return vector
}

// Score returns a cross-encoder's logit for a pair of at most MaxTokens.
func (m *Model) Score(in tokenizer.Input) float32 {
	r := m.rooms.Get().(*room)
	defer m.rooms.Put(r)
	m.set.Quantize(r.bytes, r.x, m.forward(r, in))
	m.set.Multiply(r.y, r.bytes, m.pooler)
	score := m.bias[0]
	for j, v := range r.y.Row(0) {
		score += m.weights[j] * float32(math.Tanh(float64(v)))
	}
	return score
}

// forward leaves in r.x the last states of the tokens to be pooled, and returns their number.
func (m *Model) forward(r *room, in tokenizer.Input) (rows int) {
	s, tokens := m.set, len(in.IDs)
	m.lookUp(r, in)
	rows = tokens
	for n, l := range m.layers {
		s.Quantize(r.bytes, r.x, tokens)
		s.Multiply(r.attention.Key, r.bytes, l.key)
		s.Multiply(r.attention.Value, r.bytes, l.value)
		if n == len(m.layers)-1 && m.config.PoolFirst {
			rows = 1 // Nothing reads the others any more.
			s.Quantize(r.bytes, r.x, rows)
		}
		s.Multiply(r.attention.Query, r.bytes, l.query)
		s.Attend(r.y, r.attention, rows, tokens)
		s.Quantize(r.bytes, r.y, rows)
		s.Multiply(r.y, r.bytes, l.output)
		s.Normalize(r.x, r.y, rows, l.attended)
		for first, blocks := 0, (rows+blockRows-1)/blockRows; blocks > 0; blocks-- {
			// Blocks are about equal, in whole tiles of 4 or 6 rows.
			count := min(rows-first, ((rows-first)/blocks+11)/12*12)
			if blocks == 1 {
				count = rows - first
			}
			m.feedForward(r, r.x.From(first), count, &l)
			first += count
		}
	}
	return rows
}

func (m *Model) feedForward(r *room, x kernel.Matrix, rows int, l *layer) {
	s := m.set
	s.Quantize(r.bytes, x, rows)
	s.Multiply(r.inner, r.bytes, l.up)
	s.GELU(r.inner, rows)
	s.Quantize(r.bytes, r.inner, rows)
	s.Multiply(r.y, r.bytes, l.down)
	s.Normalize(x, r.y, rows, l.fed)
}

// lookUp sets r.x to the embeddings of the tokens, their positions and their types.
func (m *Model) lookUp(r *room, in tokenizer.Input) {
	width := m.config.Width
	for i, id := range in.IDs {
		entry := m.words[int(id)*(4+width):]
		scale, word := math.Float32frombits(binary.NativeEndian.Uint32(entry)), entry[4:][:width]
		kind := m.types[:width]
		if i >= in.Second {
			kind = m.types[min(1, m.config.TokenTypes-1)*width:][:width]
		}
		x := r.x.Row(i)[:width]
		for j, b := range word {
			x[j] = float32(int8(b))*scale + kind[j]
		}
	}
	positions := kernel.Matrix{Data: m.positions, Columns: width, Stride: width}
	m.set.Normalize(r.x, positions.From(m.config.firstPosition()), len(in.IDs), m.norm)
}
