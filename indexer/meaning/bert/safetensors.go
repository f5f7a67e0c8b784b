package bert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"
)

// safetensors reads a weights file: the length of a JSON header, the header, the numbers.
type safetensors struct {
	data    *io.SectionReader
	tensors map[string]tensor
}

type tensor struct {
	Type    string   `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

var numberSizes = map[string]int{"F32": 4, "F16": 2, "BF16": 2}

func openSafetensors(file io.ReaderAt, size int64) (*safetensors, error) {
	var start [9]byte
	if _, err := file.ReadAt(start[:], 0); err != nil {
		return nil, errors.New("it is cut short")
	}
	length := binary.LittleEndian.Uint64(start[:])
	switch {
	case strings.HasPrefix(string(start[:]), "version h"):
		return nil, errors.New("it is a Git LFS pointer, not the file itself; run git lfs pull")
	case length > 16<<20 || start[8] != '{':
		return nil, errors.New("it is damaged, or not in the safetensors format")
	case int64(length)+8 > size:
		return nil, errors.New("it is cut short")
	}
	var header map[string]tensor
	if err := json.NewDecoder(io.NewSectionReader(file, 8, int64(length))).Decode(&header); err != nil {
		return nil, fmt.Errorf("its header is damaged: %w", err)
	}
	s := &safetensors{io.NewSectionReader(file, 8+int64(length), size-8-int64(length)), map[string]tensor{}}
	for name, t := range header {
		if t.Offsets[1] > s.data.Size() {
			return nil, fmt.Errorf("it is cut short, at %d bytes", size)
		}
		s.tensors[strings.TrimPrefix(strings.TrimPrefix(name, "bert."), "roberta.")] = t
	}
	return s, nil
}

// read passes a tensor of this shape to use, in pieces of up to that many numbers.
func (s *safetensors) read(name string, shape []int, piece int, use func([]float32)) error {
	t, ok := s.tensors[name]
	size, count := numberSizes[t.Type], 1
	for _, n := range shape {
		count *= n
	}
	switch {
	case !ok:
		return fmt.Errorf("it has no tensor %s", name)
	case size == 0:
		return fmt.Errorf("numbers of type %s are not supported, only F32, F16 and BF16", t.Type)
	case !slices.Equal(t.Shape, shape):
		return fmt.Errorf("%s has the shape %v, where %v is needed", name, t.Shape, shape)
	case t.Offsets[0] < 0 || t.Offsets[1] < 0 || t.Offsets[1]-t.Offsets[0] != int64(count*size):
		return fmt.Errorf("its header is damaged at %s", name)
	}
	piece = min(piece, count)
	raw, numbers := make([]byte, piece*size), make([]float32, piece)
	for done := 0; done < count; done += piece {
		n := min(piece, count-done)
		if _, err := s.data.ReadAt(raw[:n*size], t.Offsets[0]+int64(done*size)); err != nil {
			return err
		}
		decode(numbers[:n], raw, t.Type)
		if slices.ContainsFunc(numbers[:n], func(v float32) bool { return !(-6e4 < v && v < 6e4) }) {
			return fmt.Errorf("it is damaged: %s has a number that no weight can be", name)
		}
		use(numbers[:n])
	}
	return nil
}

func decode(out []float32, raw []byte, kind string) {
	for i := range out {
		if kind == "F32" {
			out[i] = math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:]))
			continue
		}
		half := uint32(binary.LittleEndian.Uint16(raw[2*i:]))
		if kind == "BF16" {
			out[i] = math.Float32frombits(half << 16)
		} else {
			// The factor makes up for the difference in the exponents' bias.
			out[i] = math.Float32frombits(half&0x8000<<16|half&0x7fff<<13) * 0x1p112
		}
	}
}
