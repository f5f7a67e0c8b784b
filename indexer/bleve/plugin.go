package bleve

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"sync"

	"github.com/blevesearch/bleve/v2/index/scorch"
	index "github.com/blevesearch/bleve_index_api"
	segment "github.com/blevesearch/scorch_segment_api/v2"
	zap "github.com/blevesearch/zapx/v17"
)

const (
	pluginType = "inseam"
	// layout changes with anything that is stored in a segment.
	layout = 2

	ownerKey = "owner"
)

// Scorch finds plugins, callbacks and one setting only in its own globals.
func init() {
	scorch.DefaultMinSegmentsForInMemoryMerge = maxUnmerged + 1
	scorch.RegisterSegmentPlugin(&plugin{}, false)
	scorch.RegistryAsyncErrorCallbacks[pluginType] = func(err error, path string) {
		if x, ok := openIndexes.Load(path); ok {
			x.(*Index).backgroundError(err)
		}
	}
	scorch.RegistryEventCallbacks[pluginType] = func(e scorch.Event) (goOn bool) {
		x, ok := openIndexes.Load(e.Scorch)
		if ok && e.Kind == scorch.EventKindPreMergeCheck {
			return x.(*Index).mayMerge()
		} else if ok {
			x.(*Index).persister.handle(e.Kind)
		}
		return true
	}
}

// openIndexes leads to an index from the path or the Scorch that a callback is given.
var openIndexes sync.Map

// plugin is zap, except that it takes segments that are built already, and
// checks a file before it is used.
type plugin struct{ zap.ZapPlugin }

func (*plugin) Type() string    { return pluginType }
func (*plugin) Version() uint32 { return layout }

func (*plugin) NewUsing(documents []index.Document, config map[string]any) (segment.Segment, uint64, error) {
	built := documents[0].(*carrier).built
	stats, _ := config[segment.StatsKey].(*segment.Stats)
	s, err := built.open(config, stats)
	return s, uint64(len(built.data)), err
}

func (p *plugin) OpenUsing(path string, config map[string]any) (segment.Segment, error) {
	x := config[ownerKey].(*Index)
	if !x.opened.Load() {
		if err := checkFile(path); err != nil {
			return nil, x.fail(err)
		}
	}
	return p.ZapPlugin.OpenUsing(path, config)
}

// checkFile compares a segment file with the checksum at its end, which zap
// writes and never reads.
func checkFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	in, sum := bufio.NewReaderSize(file, 256<<10), crc32.NewIEEE()
	var want uint32
	_, err = io.CopyN(sum, in, info.Size()-crc32.Size)
	if err = errors.Join(err, binary.Read(in, binary.BigEndian, &want)); err != nil {
		return fmt.Errorf("read %s: %w", path, err)
	}
	if info.Size() < zap.FooterSize || sum.Sum32() != want {
		return fmt.Errorf("%s fails its checksum", path)
	}
	return nil
}

// carrier takes a built segment through scorch's Batch, posing as one of its
// documents. The batch names the others as deleted, which makes scorch hide
// their earlier states and has no effect on the new segment.
type carrier struct {
	id    string
	built *built
}

func (c *carrier) ID() string                               { return c.id }
func (*carrier) Size() int                                  { return 0 }
func (*carrier) VisitFields(index.FieldVisitor)             {}
func (*carrier) VisitComposite(index.CompositeFieldVisitor) {}
func (*carrier) HasComposite() bool                         { return false }
func (*carrier) NumPlainTextBytes() uint64                  { return 0 }
func (*carrier) AddIDField()                                {}
func (*carrier) StoredFieldsBytes() uint64                  { return 0 }
func (*carrier) Indexed() bool                              { return true }
