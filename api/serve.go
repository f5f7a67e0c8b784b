package api

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"
)

// Bounds on what a client can hold.
const (
	maxConnections = 8192
	maxHeader      = 64 << 10
	headerWait     = 10 * time.Second
	requestWait    = 2 * time.Minute
	replyWait      = 10 * time.Minute
	idleWait       = 2 * time.Minute
)

// DrainWait is how long running calls may take to finish at shutdown.
const DrainWait = 20 * time.Second

// Serve answers on listener, by TLS if secure is set, until ctx ends. It then
// lets running requests finish, cancels those that do not, and waits for them.
func Serve(ctx context.Context, listener net.Listener, secure *tls.Config, handler http.Handler, log *slog.Logger) error {
	requests, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	connections := newConnections()
	server := &http.Server{
		Handler: connections.track(handler), TLSConfig: secure, MaxHeaderBytes: maxHeader,
		ReadHeaderTimeout: headerWait, ReadTimeout: requestWait, WriteTimeout: replyWait, IdleTimeout: idleWait,
		HTTP2:       &http.HTTP2Config{WriteByteTimeout: requestWait},
		BaseContext: func(net.Listener) context.Context { return requests },
		ConnState:   connections.note,
		ErrorLog:    slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	server.RegisterOnShutdown(connections.closeUnused)
	ended := make(chan error, 1)
	go func() {
		if limited := netutil.LimitListener(listener, maxConnections); secure != nil {
			ended <- server.ServeTLS(limited, "", "")
		} else {
			ended <- server.Serve(limited)
		}
	}()
	var err error
	select {
	case err = <-ended:
	case <-ctx.Done():
	}
	drain, stop := context.WithTimeout(requests, DrainWait)
	defer stop()
	if errors.Is(server.Shutdown(drain), context.DeadlineExceeded) {
		log.Warn("cutting off requests that did not finish")
		err = errors.Join(err, server.Close())
	}
	cancel()
	connections.wait()
	return err
}
