package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// drain is how long an idle connection has, after the stop, to send a request that was on its way.
const drain = time.Second

// Serve answers until ctx ends, and then finishes what it has accepted.
func (s *Server) Serve(ctx context.Context, l net.Listener) error {
	const transfer = 15 * time.Second
	var open atomic.Int64
	var stopped atomic.Bool
	server := &http.Server{
		ReadTimeout: transfer, WriteTimeout: s.limits.Timeout + 2*transfer, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 64 << 10,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { s.ServeHTTP(closing{w, &stopped}, r) }),
		ConnState: func(_ net.Conn, state http.ConnState) {
			open.Add(map[http.ConnState]int64{http.StateNew: 1, http.StateClosed: -1}[state])
		},
	}
	defer context.AfterFunc(ctx, func() { _ = l.Close() })() // Serve reports it
	if err := server.Serve(l); ctx.Err() == nil {
		return errors.Join(err, server.Close())
	}
	// Only now may clients be sent away, since one that came back to a closing listener would be reset.
	stopped.Store(true)
	// Shutdown alone would drop a request that has arrived and has not been read.
	for stop := time.Now().Add(drain); open.Load() > 0 && time.Now().Before(stop); {
		time.Sleep(5 * time.Millisecond)
	}
	return server.Shutdown(context.WithoutCancel(ctx))
}

// closing tells a client to send no more on its connection, once the server is stopping.
type closing struct {
	http.ResponseWriter
	stopped *atomic.Bool
}

func (c closing) warned() http.ResponseWriter {
	if c.stopped.Load() {
		c.Header().Set("Connection", "close")
	}
	return c.ResponseWriter
}

func (c closing) WriteHeader(status int) { c.warned().WriteHeader(status) }

func (c closing) Write(body []byte) (int, error) { return c.warned().Write(body) }

func (c closing) Unwrap() http.ResponseWriter { return c.ResponseWriter }
