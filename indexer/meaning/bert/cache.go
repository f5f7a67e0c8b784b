package bert

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"os"
	"path/filepath"
	"unsafe"

	"github.com/blevesearch/mmap-go"

	"inseam/indexer/meaning/kernel"
)

// A cache file has a model's arrays as the kernels want them, in the order in which
// Model.bind asks for them, each on a cache line. Then come the SHA-256 of the model's
// files, and a CRC of all that precedes it.
const (
	cacheVersion = 1
	cacheLine    = 64
	trailerSize  = sha256.Size + 4
)

// arrays gives a model's parameters by their names in the weights file.
type arrays interface {
	floats(name string, shape ...int) []float32
	linear(name string, outputs, inputs int) *kernel.Linear
	table(name string, rows, columns int) []byte
}

// cachePath names the cache file of a folder, whose files it does not read.
// The first half of the name stays the same when they change.
func cachePath(cacheDir, dir string, set *kernel.Set) (string, error) {
	dir, err := filepath.Abs(dir)
	state := fmt.Sprint(cacheVersion)
	for _, name := range append(RequiredFiles, OptionalFiles...) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil {
			state += fmt.Sprintln(name, info.Size(), info.ModTime().UnixNano())
		}
	}
	which, version := sha256.Sum256(fmt.Appendln(nil, dir, set.WeightLimit)), sha256.Sum256([]byte(state))
	return filepath.Join(cacheDir, fmt.Sprintf("%x-%x", which[:8], version[:8])), err
}

// writeCache quantises the model in dir, and removes the cache files of its earlier states.
func writeCache(path, dir string, c *config, set *kernel.Set) error {
	source, err := os.Open(filepath.Join(dir, weightsFile))
	if err != nil {
		return err
	}
	defer source.Close()
	size, err := source.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	tensors, err := openSafetensors(source, size)
	if err != nil {
		return fmt.Errorf("%s: %w", weightsFile, err)
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	earlier, _ := filepath.Glob(path[:len(path)-16] + "*")
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	defer file.Close()
	sum := crc32.NewIEEE()
	w := &converter{tensors: tensors, set: set, out: bufio.NewWriterSize(io.MultiWriter(file, sum), 1<<20)}
	new(Model).bind(c, w)
	if w.err != nil {
		return fmt.Errorf("%s: %w", weightsFile, w.err)
	}
	digest, err := digestOf(dir)
	_, _ = w.out.Write(digest) // Flush returns the error.
	if err := errors.Join(err, w.out.Flush(), binary.Write(file, binary.LittleEndian, sum.Sum32()), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	for _, name := range earlier {
		if name != path {
			_ = os.Remove(name) // It only wastes room.
		}
	}
	return nil
}

func digestOf(dir string) ([]byte, error) {
	digest := sha256.New()
	for _, name := range append(RequiredFiles, OptionalFiles...) {
		file, err := os.Open(filepath.Join(dir, name))
		if err == nil {
			_, err = io.Copy(digest, file)
			file.Close()
		}
		if err != nil && !errors.Is(err, os.ErrNotExist) {
			return nil, err
		}
	}
	return digest.Sum(nil), nil
}

// converter writes the arrays that it is asked for to a cache file.
type converter struct {
	tensors *safetensors
	set     *kernel.Set
	out     *bufio.Writer
	err     error
}

func (w *converter) read(name string, shape ...int) (all []float32) {
	if w.err == nil {
		w.err = w.tensors.read(name, shape, math.MaxInt, func(numbers []float32) { all = numbers })
	}
	return all
}

func (w *converter) write(data []byte) {
	_, _ = w.out.Write(append(data, make([]byte, -len(data)&(cacheLine-1))...)) // Flush returns the error.
}

func (w *converter) floats(name string, shape ...int) []float32 {
	w.write(cast[byte](w.read(name, shape...)))
	return nil
}

func (w *converter) linear(name string, outputs, inputs int) *kernel.Linear {
	weights, bias := w.read(name+".weight", outputs, inputs), w.read(name+".bias", outputs)
	if w.err == nil {
		l := w.set.NewLinear(weights, bias)
		for _, data := range [][]byte{cast[byte](l.Weights), cast[byte](l.Scale), cast[byte](l.Sum), cast[byte](l.Bias)} {
			w.write(data)
		}
	}
	return nil
}

// table writes each row as its scale and its bytes.
func (w *converter) table(name string, rows, columns int) []byte {
	if w.err != nil {
		return nil
	}
	row := make([]byte, 4+columns)
	w.err = w.tensors.read(name, []int{rows, columns}, 256*columns, func(numbers []float32) {
		for ; len(numbers) > 0; numbers = numbers[columns:] {
			binary.NativeEndian.PutUint32(row, math.Float32bits(kernel.Round(cast[int8](row[4:]), numbers[:columns], 127)))
			_, _ = w.out.Write(row) // Flush returns the error.
		}
	})
	_, _ = w.out.Write(make([]byte, -rows*len(row)&(cacheLine-1))) // Flush returns the error.
	return nil
}

func cast[To, From any](s []From) []To {
	var to To
	var from From
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))), uintptr(len(s))*unsafe.Sizeof(from)/unsafe.Sizeof(to))
}

// mapCache maps a cache file that is whole.
func mapCache(path string) (mmap.MMap, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Reading, unlike touching the map, leaves the rows of unused words out of the process.
	sum := crc32.NewIEEE()
	size, err := io.Copy(sum, file)
	// The CRC of any bytes followed by their own CRC is this.
	const residue = 0x2144df1c
	if err != nil || size < trailerSize || sum.Sum32() != residue {
		return nil, errors.Join(err, fmt.Errorf("%s is damaged", path))
	}
	return mmap.Map(file, mmap.RDONLY, 0)
}

// mapped hands out the arrays of a cache file in turn.
type mapped []byte

func (m *mapped) take(size int) []byte {
	data := (*m)[:size]
	*m = (*m)[size+(-size&(cacheLine-1)):]
	return data
}

func (m *mapped) floats(_ string, shape ...int) []float32 {
	size := 4
	for _, n := range shape {
		size *= n
	}
	return cast[float32](m.take(size))
}

func (m *mapped) linear(name string, outputs, inputs int) *kernel.Linear {
	return &kernel.Linear{
		Weights: cast[int8](m.take(outputs * inputs)),
		Scale:   m.floats(name, outputs), Sum: m.floats(name, outputs), Bias: m.floats(name, outputs),
	}
}

func (m *mapped) table(_ string, rows, columns int) []byte { return m.take(rows * (4 + columns)) }
