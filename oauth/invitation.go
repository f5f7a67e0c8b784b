package oauth

import (
	"context"
	"errors"
	"time"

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
	Link hash `json:"link"`
}

func (i *Invitation) key() string { return under(i.Network) + storage.Key(i.ID) }

func (s *Server) stands(i invitationRow) bool {
	by := s.Person(i.By)
	return by != nil && by.Owns(i.Network) && !passed(i.Ends, s.store.Now())
}

// Invite makes an invitation from its Network, Role, By and Note. It returns the
// link's path, to go after the public URL, which is not kept.
func (s *Server) Invite(ctx context.Context, i Invitation) (path string, err error) {
	if by := s.Person(i.By); by == nil || !by.Owns(i.Network) {
		return "", model.Forbidden.Errorf("only an owner of the network may invite")
	}
	err = s.commit(ctx, func(tx *storage.Tx) error {
		open, err := rows(tx.View, invitationTable, under(i.Network), s.stands)
		if len(open) >= maxInvitations {
			return model.TooLarge.Errorf("%d invitations are open, which is the limit; withdraw one first", maxInvitations)
		}
		i.ID, i.Ends, i.Note = tx.NewID(), tx.Now().Add(linkLife), displayName(i.Note)
		text, hashed := s.mint(inviteTicket, ticket{owner: uint64(i.Network), row: i.ID, ends: i.Ends})
		invitationTable.Put(tx, i.key(), invitationRow{i, hashed})
		path = InvitePath + text
		return err
	})
	return path, err
}

// Invitations lists those of a network that still work.
func (s *Server) Invitations(network model.NetworkID) (open []Invitation, err error) {
	v := s.store.View()
	defer v.Close()
	standing, err := rows(v, invitationTable, under(network), s.stands)
	for _, row := range standing {
		open = append(open, row.Invitation)
	}
	return open, err
}

// Withdraw ends an invitation.
func (s *Server) Withdraw(ctx context.Context, network model.NetworkID, id uint64) error {
	return s.commit(ctx, func(tx *storage.Tx) error {
		invitationTable.Delete(tx, (&Invitation{ID: id, Network: network}).key())
		return nil
	})
}

// Invitation returns the one that a link's secret stands for.
func (s *Server) Invitation(secret string) (*Invitation, error) {
	return storage.Look(s.store, func(v *storage.View) (*Invitation, error) { return s.invitationIn(v, secret) })
}

func (s *Server) invitationIn(v *storage.View, secret string) (*Invitation, error) {
	t, ok := s.open(inviteTicket, secret)
	row, _, err := invitationTable.Get(v, under(t.owner)+storage.Key(t.row))
	if err == nil && (!ok || !row.Link.equal(t.hash) || !s.stands(row)) {
		err = errLink
	}
	return &row.Invitation, err
}

// Join uses an invitation for someone who has an account.
func (s *Server) Join(ctx context.Context, secret string, id model.PersonID) error {
	return s.commit(ctx, func(tx *storage.Tx) error {
		p, err := personIn(tx, id)
		if err != nil {
			return err
		}
		return s.join(tx, secret, p)
	})
}

// JoinAsNew uses an invitation for a new person, and returns their session.
func (s *Server) JoinAsNew(ctx context.Context, secret, name, password string) (session string, err error) {
	if _, err := s.Invitation(secret); err != nil {
		return "", err
	}
	hashed, err := hashPassword(ctx, password)
	if err != nil {
		return "", err
	}
	err = s.commit(ctx, func(tx *storage.Tx) error {
		p, l := newPerson(tx), login{Password: hashed}
		session = s.addSession(tx, p.ID, &l)
		return errors.Join(s.join(tx, secret, p), s.enrol(tx, p, name, l))
	})
	return session, err
}

func (s *Server) join(tx *storage.Tx, secret string, p *Person) error {
	i, err := s.invitationIn(tx.View, secret)
	if err != nil {
		return err
	}
	if p.In(i.Network) {
		return model.Conflict.Errorf("you are a member of this network already, and the link is still unused")
	}
	invitationTable.Delete(tx, i.key())
	p.Roles[i.Network] = i.Role
	s.putPerson(tx, p)
	tx.Audit(storage.AuditEvent{Person: i.By, Network: i.Network, Action: "member", Detail: "an invitation was accepted"})
	return nil
}
