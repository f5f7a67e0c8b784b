// Package oauth is the authorization server. Its parts, each of which imports only
// those before it, are identity (people and sign-in), grant (what was approved,
// and tokens) and protocol (the endpoints). This package joins them.
package oauth

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"inseam/hostsync/guard"
	"inseam/oauth/grant"
	"inseam/oauth/identity"
	"inseam/oauth/limit"
	"inseam/oauth/protocol"
	"inseam/storage"
	"inseam/storage/model"
	"inseam/storage/wait"
)

const (
	// upkeepInterval is how often last uses are written, and so how much of them a
	// crash can lose.
	upkeepInterval  = 5 * time.Minute
	upkeepsPerSweep = int(24 * time.Hour / upkeepInterval)
)

// Options are for New. The zero value is right for a server.
type Options struct {
	Log *slog.Logger
	// Transport fetches clients' metadata documents in place of the guarded one.
	Transport http.RoundTripper
}

// Server is the authorization server of one store.
type Server struct {
	People      *identity.People
	Logins      *identity.Logins
	Passkeys    *identity.Passkeys
	Invitations *identity.Invitations
	Grants      *grant.Grants
	Access      grant.Checker
	Protocol    *protocol.Server

	log     *slog.Logger
	stop    context.CancelFunc
	running sync.WaitGroup
}

// New starts the server of a store. Close it before the store.
func New(ctx context.Context, store *storage.Store, o Options) (*Server, error) {
	people, err := identity.LoadPeople(ctx, store)
	if err != nil {
		return nil, err
	}
	s := &Server{People: people, log: cmp.Or(o.Log, slog.New(slog.DiscardHandler))}
	wrongGuesses := limit.New(30, 15*time.Minute)
	s.Logins = identity.NewLogins(people, wrongGuesses)
	s.Passkeys, s.Invitations = identity.NewPasskeys(s.Logins), identity.NewInvitations(s.Logins)
	s.Grants = grant.New(store, people, s.log)
	s.Access = s.Grants.Checker()
	s.Protocol = protocol.New(store, s.Grants, wrongGuesses, cmp.Or[http.RoundTripper](o.Transport, guard.Transport()), s.log)
	ctx, s.stop = context.WithCancel(context.WithoutCancel(ctx))
	s.running.Go(func() { s.runUpkeep(ctx) })
	return s, nil
}

// RemovePerson removes someone, with their grants, private hosts and pad folders.
func (s *Server) RemovePerson(ctx context.Context, id model.PersonID) error {
	if err := s.People.Remove(ctx, id); err != nil {
		return err
	}
	return s.Grants.EraseOrphans(ctx)
}

// Close writes the last uses that are still in memory, if the disk has room.
func (s *Server) Close() error {
	s.stop()
	s.running.Wait()
	if err := s.Grants.FlushUses(context.Background()); !errors.Is(err, model.ErrDiskFull) {
		return err
	}
	return nil
}

func (s *Server) runUpkeep(ctx context.Context) {
	for round := 0; wait.For(ctx, upkeepInterval) == nil; round++ {
		err := s.Grants.FlushUses(ctx)
		if round%upkeepsPerSweep == 0 {
			err = errors.Join(err, s.sweep(ctx))
		}
		if err != nil && ctx.Err() == nil {
			s.log.Warn("upkeep of grants failed", "error", err)
		}
	}
}

// sweep removes the rows that can never matter again.
func (s *Server) sweep(ctx context.Context) error {
	return errors.Join(s.Grants.Sweep(ctx), s.Protocol.Sweep(ctx), s.Invitations.Sweep(ctx))
}
