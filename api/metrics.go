package api

import (
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"inseam/api/ops"
	"inseam/storage/model"
)

// Metrics counts what a server does, for Prometheus. A nil one counts nothing.
type Metrics struct {
	registry *prometheus.Registry
	requests *prometheus.CounterVec
	calls    *prometheus.CounterVec
	took     *prometheus.HistogramVec
}

// NewMetrics returns the metrics of a server.
func NewMetrics(service *ops.Service) *Metrics {
	m := &Metrics{
		registry: prometheus.NewRegistry(),
		requests: prometheus.NewCounterVec(prometheus.CounterOpts{Name: "inseam_http_requests_total", Help: "HTTP requests, by status."}, []string{"code"}),
		calls:    prometheus.NewCounterVec(prometheus.CounterOpts{Name: "inseam_tool_calls_total", Help: "Calls of tools, by outcome."}, []string{"tool", "outcome"}),
		took: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "inseam_tool_duration_seconds", Help: "How long calls of tools took.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 9),
		}, []string{"tool"}),
	}
	m.registry.MustRegister(m.requests, m.calls, m.took, hostCollector{service},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return m
}

// Handler serves /metrics. It asks for no token, so it gets a listener of its own.
func (m *Metrics) Handler() http.Handler {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
	return routes
}

func (m *Metrics) observeRequest(status int) {
	if m != nil {
		m.requests.WithLabelValues(strconv.Itoa(status)).Inc()
	}
}

func (m *Metrics) observeTool(tool string, took time.Duration, err error) {
	if m == nil {
		return
	}
	outcome := "ok"
	if err != nil {
		outcome = string(model.KindOf(err))
	}
	m.calls.WithLabelValues(tool, outcome).Inc()
	m.took.WithLabelValues(tool).Observe(took.Seconds())
}

var (
	hostsDesc     = prometheus.NewDesc("inseam_hosts", "Hosts, by state.", []string{"state"}, nil)
	documentsDesc = prometheus.NewDesc("inseam_documents", "Documents outside agents' own folders, by how far they are indexed.", []string{"status"}, nil)
)

// hostCollector gives totals only: the names of private hosts are not the operator's to see.
type hostCollector struct{ service *ops.Service }

func (hostCollector) Describe(to chan<- *prometheus.Desc) {
	to <- hostsDesc
	to <- documentsDesc
}

func (c hostCollector) Collect(to chan<- prometheus.Metric) {
	states, n := c.service.Upkeep.Totals()
	for state, count := range states {
		to <- prometheus.MustNewConstMetric(hostsDesc, prometheus.GaugeValue, float64(count), state)
	}
	for status, count := range map[string]int64{"indexed": n.Indexed, "name_only": n.NameOnly, "pending": n.Pending, "failed": n.Failed, "skipped": n.Skipped} {
		to <- prometheus.MustNewConstMetric(documentsDesc, prometheus.GaugeValue, float64(count), status)
	}
}
