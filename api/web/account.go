package web

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"html/template"
	"image/png"

	"inseam/oauth/identity"
	"inseam/storage/model"
)

const (
	accountPath = "/account"
	qrPixels    = 400
)

func (s *Site) showAccount(v *visit) error {
	security, err := s.Auth.Logins.Security(v.person.ID)
	if err != nil {
		return err
	}
	return v.render("account", struct {
		identity.Security
		Networks []*model.Network
	}{security, v.person.Networks(s.Store.Directory())})
}

// confirm keeps a borrowed browser from taking the account over.
func (s *Site) confirm(v *visit) error {
	return s.Auth.Logins.Confirm(v.ctx, v.caller, v.person, v.field("current"))
}

// changed ends an action of the account page.
func (v *visit) changed(err error, notice string) error {
	if err != nil {
		return err
	}
	return v.done(accountPath, notice)
}

func (s *Site) changePassword(v *visit) error {
	if err := s.confirm(v); err != nil {
		return err
	}
	err := s.Auth.Logins.ChangePassword(v.ctx, v.person.ID, v.session, v.field("password"))
	return v.changed(err, "Your password is changed, and your other browsers are signed out.")
}

func (s *Site) signOutOthers(v *visit) error {
	return v.changed(s.Auth.Logins.SignOutOthers(v.ctx, v.person.ID, v.session), "Your other browsers are signed out.")
}

func (s *Site) showTOTP(v *visit) error {
	key, err := identity.TOTPKey(v.person, v.field("secret"))
	if err != nil {
		return err
	}
	image, err := key.Image(qrPixels, qrPixels)
	if err != nil {
		return err
	}
	var encoded bytes.Buffer
	if err := png.Encode(&encoded, image); err != nil {
		return err
	}
	// Both URLs are of our own making.
	return v.render("authenticator", struct {
		Secret   string
		QR, Link template.URL
	}{key.Secret(), template.URL("data:image/png;base64," + base64.StdEncoding.EncodeToString(encoded.Bytes())), template.URL(key.URL())})
}

func (s *Site) enableTOTP(v *visit) error {
	if err := s.confirm(v); err != nil {
		return err
	}
	key, err := identity.TOTPKey(v.person, v.field("secret"))
	if err != nil {
		return err
	}
	recovery, err := s.Auth.Logins.EnableTOTP(v.ctx, v.person.ID, v.session, key, v.field("code"))
	if err != nil {
		return err
	}
	return v.render("recovery", recovery)
}

func (s *Site) removeTOTP(v *visit) error {
	if err := s.confirm(v); err != nil {
		return err
	}
	return v.changed(s.Auth.Logins.DisableTOTP(v.ctx, v.person.ID), "Signing in no longer asks for a code.")
}

// beginPasskey asks for the password, so addPasskey, which needs its challenge, need not.
func (s *Site) beginPasskey(v *visit) error {
	if err := s.confirm(v); err != nil {
		return err
	}
	options, err := s.Auth.Passkeys.Begin(v.caller, v.person)
	if err != nil {
		return err
	}
	return v.json(options)
}

func (s *Site) addPasskey(v *visit) error {
	return v.changed(s.Auth.Passkeys.Add(v.ctx, v.caller, v.person, v.field("label"), []byte(v.field("credential"))), "The passkey is added.")
}

func (s *Site) removePasskey(v *visit) error {
	id, err := hex.DecodeString(v.field("passkey"))
	if err != nil {
		return model.Invalid.Errorf("that is no passkey's id")
	}
	return v.changed(s.Auth.Passkeys.Remove(v.ctx, v.person.ID, id), "The passkey is removed.")
}
