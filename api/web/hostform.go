package web

import (
	"cmp"
	"net/url"
	"path"
	"slices"
	"strings"

	"inseam/api/ops"
	"inseam/hostsync"
	"inseam/hostsync/kinds/device"
	"inseam/hostsync/source"
	"inseam/storage/model"
)

// kindTitles are for the kinds whose names are not what people call them.
var kindTitles = map[string]string{
	"folder": "Folder", device.KindName: "Another computer", "git": "Git repository", "s3": "S3 bucket",
	"webdav": "WebDAV", "sftp": "SFTP", "imap": "Mail", "rclone": "Cloud drive", "web": "Web site", "issues": "Issues",
}

type kindChoice struct {
	source.Kind
	Title, Link string
}

// Device reports whether hosts of this kind are added from their own computer.
func (k kindChoice) Device() bool { return k.Name == device.KindName }

// hostForm is the dot of the template "host-fields", and of the pages around it.
type hostForm struct {
	// Kind is nil until one of Kinds is chosen.
	Kind  *kindChoice
	Kinds []kindChoice
	// Values are what was posted, or else what the host has. No secret is shown from them.
	Values url.Values
	// Host is nil for a new one.
	Host *ops.HostDetail
	// Request is set where an agent asked for the host.
	Request *ops.Request
	// Loopback says that no other computer can reach the server.
	Loopback bool
}

// Label is a setting's name in words.
func (hostForm) Label(name string) string {
	return strings.TrimSuffix(sentence(strings.ReplaceAll(name, "_", " ")), ".")
}

func fillHostForm(v *visit, kind string, values url.Values) hostForm {
	f := hostForm{Values: values, Loopback: isLoopback(v.caller.Origin)}
	if v.form.Has("title") {
		f.Values = v.form.Values
	}
	linked := source.Kind{Name: device.KindName, Summary: "A laptop's folders, searchable even while it is off"}
	for _, k := range slices.Insert(hostsync.Kinds(), 1, linked) {
		choice := kindChoice{k, cmp.Or(kindTitles[k.Name], k.Name), v.with("kind", k.Name)}
		if k.Name == kind {
			f.Kind = &choice
		}
		if v.person.MayUseKind(k) == nil {
			f.Kinds = append(f.Kinds, choice)
		}
	}
	return f
}

func newHostForm(v *visit, kind, location string) hostForm {
	return fillHostForm(v, kind, url.Values{"location": {location}, "shared": {tick(v.person.SharesNewHosts(v.in.ID))}})
}

func tick(on bool) string {
	if on {
		return "on"
	}
	return ""
}

func (s *hostPages) showNewHost(v *visit) error {
	return v.render("host-new", newHostForm(v, v.query.Get("kind"), ""))
}

func (s *hostPages) addHost(v *visit) error {
	spec, err := readNewHost(v)
	if err != nil {
		return err
	}
	h, err := s.hosts.Add(v.ctx, v.person, v.in.ID, spec)
	if err != nil {
		return err
	}
	return v.done(hostPath(v.in.Name, h.Name), addedNotice)
}

const addedNotice = "Added. You can search it while it syncs."

func readNewHost(v *visit) (ops.HostSpec, error) {
	spec, err := readHost(v, &ops.HostDetail{HostInfo: ops.HostInfo{Kind: v.form.Get("kind")}})
	if err != nil {
		return spec, err
	}
	return spec, checkIsNew(v, spec)
}

// readHost reads a posted hostForm. Of a new host, old has only the kind.
func readHost(v *visit, old *ops.HostDetail) (ops.HostSpec, error) {
	ticked := func(name string) *bool { return new(v.form.Get(name) != "") }
	spec := ops.HostSpec{
		Kind: old.Kind, ID: strings.TrimSpace(v.form.Get("id")), Location: strings.TrimSpace(v.form.Get("location")),
		Writable: ticked("writable"), KeepOriginals: ticked("originals"), OCR: ticked("ocr"), ShowSecrets: ticked("unmasked"), Shared: ticked("shared"),
		Options: map[string]string{}, Secrets: map[string]string{},
	}
	spec.Title = cmp.Or(strings.TrimSpace(v.form.Get("title")), spec.ID, titleOf(spec.Location))
	roots := hostRoots(v, old.Kind, old.ID, cmp.Or(spec.Location, old.Location))
	include, includeErr := hostPatterns(v, "include", old.Include, roots...)
	exclude, excludeErr := hostPatterns(v, "exclude", old.Exclude, roots...)
	spec.Include, spec.Exclude = &include, &exclude
	chosen := fillHostForm(v, old.Kind, nil).Kind
	if err := cmp.Or(includeErr, excludeErr); err != nil || chosen == nil {
		return spec, err
	}
	for _, setting := range chosen.Settings {
		// Browsers end the lines of a text area with CRLF.
		switch value := strings.ReplaceAll(v.form.Get("setting."+setting.Name), "\r\n", "\n"); {
		case !setting.Secret:
			spec.Options[setting.Name] = strings.TrimSpace(value)
		case value != "" || v.form.Get("forget."+setting.Name) != "":
			spec.Secrets[setting.Name] = value
		}
	}
	return spec, nil
}

// titleOf is the last part of a location, and never a user's name or password in it.
func titleOf(location string) string {
	location = location[strings.LastIndexByte(location, '@')+1:]
	return strings.Trim(strings.TrimSuffix(path.Base(strings.NewReplacer(`\`, "/", ":", "/").Replace(location)), ".git"), "./")
}

func (s *hostPages) managedHost(v *visit) (*ops.HostDetail, error) {
	h, err := s.hosts.Show(v.person, v.in.ID, v.pathVar("host"))
	if err == nil && (!h.Managed || h.Kind == model.Pad) {
		err = model.Forbidden.Errorf("%s has no settings that you may change", h.ID)
	}
	return h, err
}

func (s *hostPages) showHostSettings(v *visit) error {
	h, err := s.managedHost(v)
	if err != nil {
		return err
	}
	values := url.Values{
		"title": {h.Name}, "location": {h.Location}, "include": {strings.Join(h.Include, "\n")}, "exclude": {strings.Join(h.Exclude, "\n")},
		"writable": {tick(h.Writable)}, "originals": {tick(h.KeepOriginals)}, "ocr": {tick(h.OCR)}, "unmasked": {tick(h.ShowSecrets)}, "shared": {tick(h.Shared)},
	}
	for name, value := range h.Options {
		values.Set("setting."+name, value)
	}
	f := fillHostForm(v, h.Kind, values)
	f.Host = h
	return v.render("host-settings", f)
}

func (s *hostPages) changeHost(v *visit) error {
	h, err := s.managedHost(v)
	if err != nil {
		return err
	}
	spec, err := readHost(v, h)
	if err != nil {
		return err
	}
	spec.ID = h.ID
	// A host that is writable by a flag of the server stays so only as long as the flag.
	if *spec.Writable == h.Writable || h.Kind == device.KindName {
		spec.Writable = nil
	}
	idle := s.idlePatterns(v, h, *spec.Exclude)
	if err := s.hosts.Change(v.ctx, v.person, v.in.ID, spec); err != nil {
		return err
	}
	if len(idle) > 0 {
		return v.warn(visitedHost(v), "Saved, but no document matches “"+strings.Join(idle, "” or “")+"”, so that hides nothing now. A path counts from the host's own folder.")
	}
	return v.done(visitedHost(v), "Saved.")
}
