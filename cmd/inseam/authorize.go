package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"inseam/hostsync/source"
	"inseam/storage/model"
)

// signInTime is how long a person has for a provider's sign-in page.
const signInTime = 15 * time.Minute

// authorize gathers the secrets of a host that signs in by OAuth, in the person's browser.
func authorize(ctx context.Context, kind source.Kind, location string, options map[string]string, files []string) (map[string]string, error) {
	settings := slices.Clone(kind.Settings)
	for i := range settings {
		settings[i].Unprompted = settings[i].Name != source.ClientSecret
	}
	secrets, err := gatherSecrets(ctx, settings, files, true)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	defer listener.Close()
	// Google and Microsoft take any port for an app that is registered with this name.
	back := fmt.Sprintf("http://localhost:%d", listener.Addr().(*net.TCPAddr).Port)
	cfg := source.Config{Location: location, Options: options, Secrets: secrets, Dial: new(net.Dialer).DialContext, Trusted: true}
	granted, err := kind.Authorize(ctx, cfg, back, func(page string) (string, error) {
		fmt.Fprintf(stderr, "Open this address and sign in:\n  %s\n", page)
		fmt.Fprintln(stderr, "A browser on another computer ends at a page that does not load. Paste that page's address here.")
		return awaitRedirect(ctx, listener)
	})
	maps.Copy(secrets, granted)
	return secrets, err
}

// awaitRedirect returns the address at which a sign-in ended, from the browser or
// from standard input.
func awaitRedirect(ctx context.Context, listener net.Listener) (string, error) {
	reached := make(chan string, 1)
	offer := func(address string) bool {
		if !strings.Contains(address, "state=") {
			return false
		}
		select {
		case reached <- address:
		default:
		}
		return true
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if offer(r.URL.String()) {
			_, _ = io.WriteString(w, "You can close this page. The terminal tells how the sign-in went.\n")
		} else {
			http.NotFound(w, r)
		}
	})}
	go func() { _ = server.Serve(listener) }()
	defer func() {
		soon, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = server.Shutdown(soon)
	}()
	go func() { // A read cannot be interrupted, so this may last until the process ends.
		for lines := bufio.NewScanner(os.Stdin); lines.Scan() && !offer(lines.Text()); {
			fmt.Fprintln(stderr, "Paste the whole address. It starts with http://localhost.")
		}
	}()
	select {
	case address := <-reached:
		return address, nil
	case <-time.After(signInTime):
		return "", model.Unavailable.Errorf("nobody signed in within %.0f minutes", signInTime.Minutes())
	case <-ctx.Done():
		return "", ctx.Err()
	}
}
