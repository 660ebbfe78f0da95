package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// metrics are what /metrics gives to Prometheus.
type metrics struct {
	registry   *prometheus.Registry
	requests   *prometheus.CounterVec
	duration   *prometheus.HistogramVec
	utterances prometheus.Counter
}

func newMetrics(inFlight func() float64) metrics {
	m := metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewGoCollector())
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	factory := promauto.With(m.registry)
	factory.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "erc_requests_in_flight",
		Help: "Requests to classify that have been admitted and not yet answered.",
	}, inFlight)
	m.requests = factory.NewCounterVec(prometheus.CounterOpts{
		Name: "erc_requests_total",
		Help: "Requests to classify, by status.",
	}, []string{"code"})
	m.duration = factory.NewHistogramVec(prometheus.HistogramOpts{
		Name:    "erc_request_duration_seconds",
		Help:    "Time to answer a request to classify.",
		Buckets: prometheus.ExponentialBuckets(0.001, 2, 16),
	}, nil)
	m.utterances = factory.NewCounter(prometheus.CounterOpts{
		Name: "erc_utterances_total",
		Help: "Utterances that the model has read.",
	})
	return m
}

// instrument counts and times the requests that next answers.
func (m metrics) instrument(next http.Handler) http.Handler {
	timed := promhttp.InstrumentHandlerDuration(m.duration, next)
	return promhttp.InstrumentHandlerCounter(m.requests, timed)
}

func (m metrics) handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
