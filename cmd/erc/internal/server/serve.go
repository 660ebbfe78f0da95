package server

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

const (
	// transferTimeout is how long a request has to arrive, and its answer to leave.
	transferTimeout = 15 * time.Second

	// drainTimeout is how long an idle connection has, once the server is stopping, to
	// deliver a request that was already on its way.
	drainTimeout = time.Second
)

// Serve answers requests until ctx ends, and then finishes those that it has accepted.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	var connections atomic.Int64
	var stopping atomic.Bool
	server := &http.Server{
		ReadTimeout:    transferTimeout,
		WriteTimeout:   transferTimeout + s.limits.Timeout + transferTimeout, // it starts before the body is read
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.ServeHTTP(drainingWriter{ResponseWriter: w, stopping: &stopping}, r)
		}),
		ConnState: func(_ net.Conn, state http.ConnState) {
			switch state {
			case http.StateNew:
				connections.Add(1)
			case http.StateClosed:
				connections.Add(-1)
			}
		},
	}

	stopWatching := context.AfterFunc(ctx, func() {
		_ = listener.Close() // which makes server.Serve return
	})
	defer stopWatching()
	err := server.Serve(listener)
	if ctx.Err() == nil {
		closeErr := server.Close()
		return errors.Join(err, closeErr)
	}

	// Clients are told to leave only now that the listener has closed. One that reconnected
	// while it was closing would have its connection reset.
	stopping.Store(true)

	// Shutdown alone would drop a request that has arrived but has not yet been read.
	deadline := time.Now().Add(drainTimeout)
	for connections.Load() > 0 && time.Now().Before(deadline) {
		time.Sleep(5 * time.Millisecond)
	}
	return server.Shutdown(context.WithoutCancel(ctx))
}

// A drainingWriter tells the client to send no more on its connection, if the server is
// stopping by the time that the answer is written.
type drainingWriter struct {
	http.ResponseWriter
	stopping *atomic.Bool
}

func (w drainingWriter) closeIfStopping() {
	if w.stopping.Load() {
		w.Header().Set("Connection", "close")
	}
}

func (w drainingWriter) WriteHeader(status int) {
	w.closeIfStopping()
	w.ResponseWriter.WriteHeader(status)
}

func (w drainingWriter) Write(body []byte) (int, error) {
	w.closeIfStopping()
	return w.ResponseWriter.Write(body)
}

// Unwrap lets an http.ResponseController reach the connection.
func (w drainingWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
