package extract

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"inseam/indexer/extract/spool"
)

const workerVariable = "INSEAM_EXTRACT_WORKER"

// A worker's exit codes.
const (
	exitCrash  = 2 // as the Go runtime has it
	exitMemory = 3
)

// A worker's memory in bytes. The ceiling leaves room under 1 GB for the
// program's code and for growth between two looks.
const (
	memoryCeiling = 768 << 20
	memoryTarget  = 600 << 20 // where the collector starts to work harder
	memoryKept    = 250 << 20 // the most that an idle worker may hold
)

// RunWorker serves the parent's Pool and exits, if this process was started as
// a worker, and otherwise returns at once. Call it first in main, and in the
// TestMain of any package whose tests extract more than plain text.
func RunWorker() {
	if os.Getenv(workerVariable) == "" {
		return
	}
	out := os.Stdout
	os.Stdout = os.Stderr // a library's chatter must not pass for an answer
	// The watchers need a thread while WebAssembly holds on to another.
	runtime.GOMAXPROCS(2)
	debug.SetMemoryLimit(memoryTarget)
	debug.SetMaxStack(128 << 20)
	go watchMemory()
	if order := os.Getenv(unpackVariable); order != "" {
		debug.SetGCPercent(largeFileGCPercent)
		serveMembers(order, os.Stdin, out)
		os.Exit(0)
	}
	serve(os.Stdin, out)
}

// serve answers requests. It exits as soon as the parent is gone, even in the
// middle of a file.
func serve(in io.Reader, out io.Writer) {
	_, _ = io.WriteString(out, greeting)
	requests, kept := bufio.NewReader(in), new(tools)
	for {
		var r request
		if receiveHeader(requests, &r) != nil {
			quit()
		}
		data, release, err := receiveFile(requests, r)
		if err != nil {
			quit()
		}
		// The parent sends nothing more until it has the answer.
		go func() {
			a := respond(kept, r, data)
			_ = send(out, a, a.text)
			release()
		}()
	}
}

const (
	// maxInMemory is the size above which a worker keeps its file on disk.
	maxInMemory = 16 << 20
	// A small file is read with few collections. A large one can make much garbage.
	smallFileGCPercent, largeFileGCPercent = 300, 25
)

func receiveFile(in io.Reader, r request) (data []byte, release func(), err error) {
	if r.Size <= maxInMemory {
		debug.SetGCPercent(smallFileGCPercent)
		data, err = receiveBody(in, r.Size, MaxBytes)
		return data, func() {}, err
	}
	debug.SetGCPercent(largeFileGCPercent)
	file, err := spool.Create(r.CacheDir)
	if err != nil {
		return nil, nil, err
	}
	if _, err = io.CopyN(file, in, int64(r.Size)); err == nil {
		data, err = file.Map()
	}
	return data, func() { _ = file.Close() }, err
}

func respond(t *tools, r request, data []byte) answer {
	f := r.Format
	if readers[f.Mime].read == nil || !Current(f.Mime, f.Extractor, Options{}) && !Current(f.Mime, f.Extractor, Options{OCR: true}) {
		return answer{Error: fmt.Sprintf("the program on disk has no extractor %s; restart the server", f.Extractor)}
	}
	t.cacheDir, t.fault = r.CacheDir, nil
	var result Result
	if r.Page > 0 {
		result = t.draw(data, r.Page)
	} else {
		result = t.read(f, data, 0)
	}
	if t.fault != nil {
		return answer{Error: t.fault.Error()}
	}
	return answer{Label: result.Label, Then: result.Then, Size: len(result.Text), text: result.Text, Spent: memoryInUse() > memoryKept}
}

// watchMemory ends the process when it passes the ceiling. Unlike a resource
// limit, that works on every system and tells this death from a crash.
func watchMemory() {
	for range time.Tick(10 * time.Millisecond) {
		if memoryInUse() > memoryCeiling {
			os.Exit(exitMemory)
		}
	}
}

func memoryInUse() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}
