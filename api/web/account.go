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

// accountPages change how a person signs in.
type accountPages struct {
	store    Store
	logins   *identity.Logins
	passkeys *identity.Passkeys
}

func (s *accountPages) pages() []page {
	return []page{
		{path: accountPath, tab: "Account", show: s.showAccount, actions: actions{
			"password": s.changePassword, "remove-totp": s.removeTOTP, "sign-out": signOut, "sign-out-others": s.signOutOthers,
			"begin-passkey": s.beginPasskey, "passkey": s.addPasskey, "remove-passkey": s.removePasskey,
		}},
		{path: accountPath + "/authenticator", show: s.showTOTP, actions: actions{"enable": s.enableTOTP}},
	}
}

func (s *accountPages) showAccount(v *visit) error {
	security, err := s.logins.Security(v.person.ID)
	if err != nil {
		return err
	}
	return v.render("account", struct {
		identity.Security
		Networks []*model.Network
	}{security, v.person.Networks(s.store.Directory())})
}

// confirm keeps a borrowed browser from taking the account over.
func (s *accountPages) confirm(v *visit) error {
	return s.logins.Confirm(v.ctx, v.caller, v.person, v.form.Get("current"))
}

func (s *accountPages) changePassword(v *visit) error {
	if err := s.confirm(v); err != nil {
		return err
	}
	err := s.logins.ChangePassword(v.ctx, v.person.ID, v.session.secret, v.form.Get("password"))
	return v.finish(err, accountPath, "Your password is changed, and your other browsers are signed out.")
}

func (s *accountPages) signOutOthers(v *visit) error {
	return v.finish(s.logins.SignOutOthers(v.ctx, v.person.ID, v.session.secret), accountPath, "Your other browsers are signed out.")
}

func (s *accountPages) showTOTP(v *visit) error {
	key, err := identity.TOTPKey(v.person, v.form.Get("secret"))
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

func (s *accountPages) enableTOTP(v *visit) error {
	if err := s.confirm(v); err != nil {
		return err
	}
	key, err := identity.TOTPKey(v.person, v.form.Get("secret"))
	if err != nil {
		return err
	}
	recovery, err := s.logins.EnableTOTP(v.ctx, v.person.ID, v.session.secret, key, v.form.Get("code"))
	if err != nil {
		return err
	}
	return v.showResult(func(v *visit) error { return v.render("recovery", recovery) })
}

func (s *accountPages) removeTOTP(v *visit) error {
	if err := s.confirm(v); err != nil {
		return err
	}
	return v.finish(s.logins.DisableTOTP(v.ctx, v.person.ID), accountPath, "Signing in no longer asks for a code.")
}

// beginPasskey asks for the password, so addPasskey, which needs its challenge, need not.
func (s *accountPages) beginPasskey(v *visit) error {
	if err := s.confirm(v); err != nil {
		return err
	}
	options, err := s.passkeys.Begin(v.caller, v.person)
	if err != nil {
		return err
	}
	return v.json(options)
}

func (s *accountPages) addPasskey(v *visit) error {
	return v.finish(s.passkeys.Add(v.ctx, v.caller, v.person, v.form.Get("label"), []byte(v.form.Get("credential"))), accountPath, "The passkey is added.")
}

func (s *accountPages) removePasskey(v *visit) error {
	id, err := hex.DecodeString(v.form.Get("passkey"))
	if err != nil {
		return model.Invalid.Errorf("that is no passkey's id")
	}
	return v.finish(s.passkeys.Remove(v.ctx, v.person.ID, id), accountPath, "The passkey is removed.")
}
