package identity

import (
	"context"
	"errors"
	"time"

	"inseam/oauth/internal/rows"
	"inseam/oauth/internal/ticket"
	"inseam/storage"
	"inseam/storage/model"
)

// InvitePath, with a link's secret after it, is the page that joins a network.
const InvitePath = "/invite/"

const maxInvitations = 100

var invitationTable = storage.NewTable[invitationRow]("invitation")

// Invitation lets whoever has its link join a network, once. It works for a
// week, and only while the person who made it owns the network.
type Invitation struct {
	ID      uint64          `json:"id"`
	Network model.NetworkID `json:"network"`
	Role    Role            `json:"role"`
	By      model.PersonID  `json:"by"`
	// Note reminds the owners whom it is for.
	Note string    `json:"note,omitempty"`
	Ends time.Time `json:"ends"`
}

type invitationRow struct {
	Invitation
	Link ticket.Hash `json:"link"`
}

func (i *Invitation) key() string { return rows.Under(i.Network) + storage.Key(i.ID) }

// Invitations lets owners bring people into their networks.
type Invitations struct {
	store  *storage.Store
	people *People
	logins *Logins
}

// NewInvitations returns the invitations that lead to these logins.
func NewInvitations(logins *Logins) *Invitations {
	return &Invitations{logins.store, logins.people, logins}
}

// Sweep removes those that no longer work.
func (s *Invitations) Sweep(ctx context.Context) error {
	return rows.Sweep(ctx, s.store, invitationTable, func(_ string, i invitationRow) bool { return !s.valid(i) })
}

func (s *Invitations) valid(i invitationRow) bool {
	n := s.store.Directory().Network(i.Network)
	return n != nil && s.people.Get(i.By).MayManageMembers(n) == nil && !ticket.Passed(i.Ends, s.store.Now())
}

// Invite makes an invitation from its Network, Role, By and Note. It returns the
// link's path, to go after the public URL, which is not kept.
func (s *Invitations) Invite(ctx context.Context, i Invitation) (path string, err error) {
	err = s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		open, err := rows.Collect(tx.View, invitationTable, rows.Under(i.Network), s.valid)
		if len(open) >= maxInvitations {
			return model.TooLarge.Errorf("%d invitations are open, which is the limit; withdraw one first", maxInvitations)
		}
		i.ID, i.Ends, i.Note = tx.NewID(), tx.Now().Add(linkLife), DisplayName(i.Note)
		text, hashed := ticket.Mint(s.store, ticket.Invite, ticket.Ticket{Owner: uint64(i.Network), Row: i.ID, Ends: i.Ends})
		invitationTable.Put(tx, i.key(), invitationRow{i, hashed})
		path = InvitePath + text
		return err
	})
	return path, err
}

// Open lists those of a network that still work.
func (s *Invitations) Open(network model.NetworkID) (open []Invitation, err error) {
	v := s.store.View()
	defer v.Close()
	valid, err := rows.Collect(v, invitationTable, rows.Under(network), s.valid)
	for _, row := range valid {
		open = append(open, row.Invitation)
	}
	return open, err
}

// Withdraw ends an invitation. It fails with Conflict for one that was used or withdrawn.
func (s *Invitations) Withdraw(ctx context.Context, network model.NetworkID, id uint64) error {
	return s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		key := (&Invitation{ID: id, Network: network}).key()
		_, open, err := invitationTable.Get(tx.View, key)
		if err == nil && !open {
			return model.Conflict.Errorf("that invitation is no longer open; if it was used, whoever joined is among the members")
		}
		invitationTable.Delete(tx, key)
		return err
	})
}

// Find returns the one that a link's secret stands for.
func (s *Invitations) Find(secret string) (*Invitation, error) {
	return storage.Look(s.store, func(v *storage.View) (*Invitation, error) { return s.invitationIn(v, secret) })
}

func (s *Invitations) invitationIn(v *storage.View, secret string) (*Invitation, error) {
	t, ok := ticket.Open(s.store, ticket.Invite, secret)
	row, _, err := invitationTable.Get(v, rows.Under(t.Owner)+storage.Key(t.Row))
	if err == nil && (!ok || !row.Link.Equal(t.Hash) || !s.valid(row)) {
		err = errLink
	}
	return &row.Invitation, err
}

// Join uses an invitation for someone who has an account.
func (s *Invitations) Join(ctx context.Context, secret string, id model.PersonID) error {
	return s.people.change(ctx, id, func(tx *storage.Tx, p *Person) error {
		return s.join(tx, secret, p)
	})
}

// JoinAsNew uses an invitation for a new person, and returns their session.
func (s *Invitations) JoinAsNew(ctx context.Context, secret, name, password string) (session string, err error) {
	if _, err := s.Find(secret); err != nil {
		return "", err
	}
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	err = s.store.Commit(ctx, storage.Control, func(tx *storage.Tx) error {
		p, l := newPerson(tx), login{Password: hashed}
		session = s.logins.addSession(tx, p.ID, &l)
		return errors.Join(s.join(tx, secret, p), s.people.enrol(tx, p, name, l))
	})
	return session, err
}

func (s *Invitations) join(tx *storage.Tx, secret string, p *Person) error {
	i, err := s.invitationIn(tx.View, secret)
	if err != nil {
		return err
	}
	if p.In(i.Network) {
		return model.Conflict.Errorf("you are a member of this network already, and the link is still unused")
	}
	invitationTable.Delete(tx, i.key())
	p.Roles[i.Network] = i.Role
	s.people.put(tx, p)
	tx.Audit(storage.AuditEvent{Person: i.By, Network: i.Network, Action: "member", Detail: "an invitation was accepted"})
	return nil
}
