// Package pdf reads PDF files with PDFium, compiled to WebAssembly. The engine
// sees no file system, and cannot be interrupted: it belongs in a process that
// can be killed.
//
// Words are rebuilt from shapes. Accents that TeX draws apart join their letters, and
// letters that are set wide make words. Arabic and Hebrew come in reading order, and
// syllabic scripts without spaces inside words. Columns of prose come one after the
// other, even if they were drawn row by row, while a table's rows stay whole.
package pdf

import (
	"context"
	"io"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

// Engine reads one PDF at a time.
type Engine struct {
	pool     pdfium.Pool
	instance pdfium.Pdfium
}

// NewEngine compiles the engine, which takes seconds, or loads it from
// cacheDir. It does without a cache that is unwritable or damaged.
func NewEngine(cacheDir string) (*Engine, error) {
	config := wazero.NewRuntimeConfig().
		WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
		WithDebugInfoEnabled(false)
	if cacheDir != "" {
		if cache, err := wazero.NewCompilationCacheWithDir(cacheDir); err == nil {
			// Workers that start together take turns, so that only the first compiles.
			if lock := flock.New(filepath.Join(cacheDir, "lock")); lock.Lock() == nil {
				defer lock.Close()
			}
			if engine, err := start(config.WithCompilationCache(cache)); err == nil {
				return engine, nil
			}
		}
	}
	return start(config)
}

func start(config wazero.RuntimeConfig) (*Engine, error) {
	pool, err := webassembly.Init(webassembly.Config{
		Context:  experimental.WithCompilationWorkers(context.Background(), 2),
		MaxIdle:  1,
		MaxTotal: 1,
		// The default would mount the whole disk.
		FSConfig:      wazero.NewFSConfig(),
		RuntimeConfig: config,
		Stdout:        io.Discard,
		Stderr:        io.Discard,
	})
	if err != nil {
		return nil, err
	}
	return &Engine{pool: pool}, nil
}

// ready makes sure that there is an instance.
func (e *Engine) ready() (err error) {
	if e.instance == nil {
		e.instance, err = e.pool.GetInstanceWithContext(context.Background())
	}
	return err
}

// discard drops the instance, whose memory a failure may have left in any
// state. The next file gets a new one.
func (e *Engine) discard() {
	_ = e.instance.Kill()
	e.instance = nil
}
