package main

import (
	"bytes"
	"context"
	"fmt"
	"net"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"

	"inseam/cmd/bench/workload"
)

// serveMail serves a mailbox with a message for each document, until the end of the trial.
func serveMail(ctx context.Context, t *trial, w *workload.Workload) (address string, err error) {
	user := imapmemserver.NewUser("bench", kindSecret)
	if err := user.Create("INBOX", nil); err != nil {
		return "", err
	}
	for _, file := range w.Files {
		text, err := w.Read(file)
		if err != nil {
			return "", err
		}
		message := fmt.Appendf(nil, "Subject: %s\r\nContent-Type: text/plain; charset=utf-8\r\n\r\n%s", file, text)
		if _, err := user.Append("INBOX", bytes.NewReader(message), new(imap.AppendOptions)); err != nil {
			return "", err
		}
	}
	users := imapmemserver.New()
	users.AddUser(user)
	server := imapserver.New(&imapserver.Options{
		InsecureAuth: true,
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return users.NewSession(), nil, nil
		},
	})
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	t.stops = append(t.stops, func() error {
		_ = server.Close() // Serve tells.
		return <-served
	})
	return listener.Addr().String(), nil
}
