package engine

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"

	"inseam/cmd/bench/proc"
	"inseam/cmd/bench/workload"
)

const openSearchConfig = `network.host: 127.0.0.1
http.port: %s
cluster.routing.allocation.disk.threshold_enabled: false
path.data: %[2]s/data
path.logs: %[2]s/logs
%[3]s`

// Alone is the settings of a node that is a cluster by itself.
const Alone = "discovery.type: single-node\ntransport.port: 0\n"

// Refreshing is off during the load, and the offsets spare the highlighter a second analysis.
const openSearchIndex = `{
	"settings": {"number_of_shards": 1, "number_of_replicas": 0, "refresh_interval": -1},
	"mappings": {"dynamic": false, "properties": {
		"path": {"type": "keyword"},
		"body": {"type": "text", "analyzer": "english", "index_options": "offsets"}}}}`

const openSearchQuery = `{"size": 10, "track_total_hits": false, "_source": false, "docvalue_fields": ["path"],
	"query": {"match": {"body": %s}},
	"highlight": {"fields": {"body": {"fragment_size": 240, "number_of_fragments": 1}}}}`

// OpenSearch is a node on loopback.
type OpenSearch struct {
	openSearchClient
	dir     string
	process *proc.Process
}

type openSearchClient struct{ *client }

// StartOpenSearch starts a cluster of one node with a heap of 2 GB.
func StartOpenSearch(ctx context.Context, dir string) (Engine, error) {
	o, err := LaunchOpenSearch(ctx, dir, "-Xms2g -Xmx2g", Alone)
	if err != nil {
		return nil, err
	}
	return o, o.AwaitNodes(ctx, 1)
}

// LaunchOpenSearch runs the opensearch on PATH, without writing to its installation,
// with these options for Java and further lines of settings. It does not wait.
func LaunchOpenSearch(ctx context.Context, dir, java, settings string) (*OpenSearch, error) {
	address, err := proc.FreeAddress()
	if err != nil {
		return nil, err
	}
	cmd, err := openSearchCommand(ctx, dir, address, java, settings)
	if err != nil {
		return nil, err
	}
	process, err := proc.Start(cmd, filepath.Join(dir, "log"))
	if err != nil {
		return nil, err
	}
	return &OpenSearch{openSearchClient{&client{address: address, header: jsonHeader}}, dir, process}, nil
}

// AwaitNodes returns when the node's cluster has so many nodes, and is healthy.
func (o *OpenSearch) AwaitNodes(ctx context.Context, nodes int) error {
	return o.await(ctx, o.process, 200*time.Millisecond, fmt.Sprint("/_cluster/health?wait_for_status=green&wait_for_nodes=", nodes))
}

// openSearchCommand makes dir a home directory of OpenSearch, which refuses to run as root.
func openSearchCommand(ctx context.Context, dir, address, options, settings string) (*exec.Cmd, error) {
	script, err := exec.LookPath("opensearch")
	if err != nil {
		return nil, err
	}
	if script, err = filepath.EvalSymlinks(script); err != nil {
		return nil, err
	}
	installed := filepath.Dir(filepath.Dir(script))
	_, port, _ := net.SplitHostPort(address)
	for _, name := range []string{"bin", "config"} {
		err = errors.Join(err, os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join(installed, name))))
	}
	for _, name := range []string{"agent", "lib", "modules"} {
		err = errors.Join(err, os.Symlink(filepath.Join(installed, name), filepath.Join(dir, name)))
	}
	for _, name := range []string{"data", "logs", "plugins", "tmp"} {
		err = errors.Join(err, os.Mkdir(filepath.Join(dir, name), 0o755))
	}
	err = errors.Join(err, workload.Save(filepath.Join(dir, "config", "opensearch.yml"), fmt.Appendf(nil, openSearchConfig, port, dir, settings)))

	cmd := exec.CommandContext(ctx, filepath.Join(dir, "bin", "opensearch"))
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "OPENSEARCH_JAVA_OPTS="+options, "OPENSEARCH_TMPDIR="+filepath.Join(dir, "tmp"))
	for _, java := range []string{"jdk", "../../lib/jvm"} { // the makers' archive; conda-forge's package
		if _, err := os.Stat(filepath.Join(installed, java)); err == nil {
			cmd.Env = append(cmd.Env, "OPENSEARCH_JAVA_HOME="+filepath.Join(installed, java))
		}
	}
	return cmd, errors.Join(err, proc.DropRoot(cmd, dir))
}

// URL returns where the node listens.
func (o *OpenSearch) URL() string { return "http://" + o.address }

// Prepare encodes the bulk requests, and warms the JVM by indexing them once and dropping the result.
func (o *OpenSearch) Prepare(_ context.Context, w *workload.Workload) (func() error, error) {
	bodies, err := bulkRequests(w)
	if err != nil {
		return nil, err
	}
	if err := o.load(bodies); err != nil {
		return nil, err
	}
	_, err = o.do(http.MethodDelete, "/docs", nil)
	return func() error { return o.load(bodies) }, err
}

// bulkRequests encodes the documents in bodies of about 5 MB.
func bulkRequests(w *workload.Workload) (bodies [][]byte, err error) {
	var body []byte
	for i, file := range w.Files {
		text, err := w.Read(file)
		if err != nil {
			return nil, err
		}
		body = fmt.Appendf(body, "{\"index\":{}}\n%s\n", encode(Args{"path": file, "body": string(text)}))
		if len(body) >= 5<<20 || i == len(w.Files)-1 {
			bodies, body = append(bodies, body), nil
		}
	}
	return bodies, nil
}

func (o *OpenSearch) load(bodies [][]byte) error {
	if _, err := o.do(http.MethodPut, "/docs", []byte(openSearchIndex)); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for _, body := range bodies {
		group.Go(func() error {
			c := o.another()
			defer c.Close()
			reply, err := c.do(http.MethodPost, "/docs/_bulk?filter_path=items.*.error", body)
			if err == nil && bytes.Contains(reply, []byte(`"error"`)) {
				err = fmt.Errorf("bulk: %.500s", reply)
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	_, err := o.do(http.MethodPost, "/docs/_refresh", nil)
	return err
}

// Optimise merges the index into one segment.
func (o *OpenSearch) Optimise() error {
	_, mergeErr := o.do(http.MethodPost, "/docs/_forcemerge?max_num_segments=1", nil)
	_, err := o.do(http.MethodPost, "/docs/_refresh", nil)
	return errors.Join(mergeErr, err)
}

// Time implements Searcher.
func (c openSearchClient) Time(queries []string) ([]time.Duration, int, error) {
	return timeEach(queries, c.Search)
}

// Search ORs the words.
func (c openSearchClient) Search(query string) (int, error) {
	reply, err := c.do(http.MethodPost, "/docs/_search", fmt.Appendf(nil, openSearchQuery, encode(query)))
	return bytes.Count(reply, []byte(`"highlight":{`)), err
}

// Write implements Writer. The translog is synced for each request by default.
func (o *OpenSearch) Write(name, text string) error {
	_, err := o.do(http.MethodPost, "/docs/_doc?refresh=true", encode(Args{"path": name, "body": text}))
	return err
}

// Connect implements Engine.
func (o *OpenSearch) Connect(context.Context) (Searcher, error) {
	return openSearchClient{o.another()}, nil
}

// Process implements Engine.
func (o *OpenSearch) Process() *proc.Process { return o.process }

// Stop flushes first, so that the translog does not count as data.
func (o *OpenSearch) Stop() (string, error) {
	_, err := o.do(http.MethodPost, "/_flush", nil)
	return filepath.Join(o.dir, "data"), errors.Join(err, o.Close(), o.process.Stop())
}
