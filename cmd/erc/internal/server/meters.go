package server

import (
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

type meters struct {
	registry   *prometheus.Registry
	requests   *prometheus.CounterVec
	seconds    *prometheus.HistogramVec
	utterances prometheus.Counter
}

func newMeters(inHand func() int) meters {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	add := promauto.With(registry)
	add.NewGaugeFunc(prometheus.GaugeOpts{Name: "erc_requests_in_flight", Help: "Requests that are being classified."}, func() float64 { return float64(inHand()) })
	return meters{
		registry: registry,
		requests: add.NewCounterVec(prometheus.CounterOpts{Name: "erc_requests_total", Help: "Requests to classify, by status."}, []string{"code"}),
		seconds: add.NewHistogramVec(prometheus.HistogramOpts{
			Name: "erc_request_duration_seconds", Help: "Time to answer a request to classify.", Buckets: prometheus.ExponentialBuckets(0.001, 2, 16),
		}, nil),
		utterances: add.NewCounter(prometheus.CounterOpts{Name: "erc_utterances_total", Help: "Utterances that the model has read."}),
	}
}

func (m meters) count(next http.Handler) http.Handler {
	return promhttp.InstrumentHandlerCounter(m.requests, promhttp.InstrumentHandlerDuration(m.seconds, next))
}
