// Package ops holds the operations, each of which first checks access, by the rules
// in oauth/identity/rights.go. MCP, the pages and the command line are adapters over it.
//
// An operation on documents takes a Caller, whose Access says what it reaches; one
// that manages hosts or members takes the acting person. No answer, error or count tells of
// anything beyond that reach, and what does not exist is answered like what is
// not granted. Results are in the shapes that clients get as JSON. The ranges in
// an input's tags are checked by api/tools; a zero asks for the default.
package ops

import (
	"inseam/hostsync"
	"inseam/indexer"
	"inseam/indexer/extract"
	"inseam/indexer/meaning"
	"inseam/oauth"
	"inseam/query"
	"inseam/storage"
	"inseam/storage/model"
)

// Config is what the operations work on.
type Config struct {
	Store   *storage.Store
	Auth    *oauth.Server
	Syncer  *hostsync.Syncer
	Index   *indexer.Indexer
	Meaning *meaning.Index
	Query   *query.Searcher
	Pool    *extract.Pool
}

// Service is all the operations, by subject. It is safe for concurrent use.
type Service struct {
	*core
	Finder   *Finder
	Reader   *Reader
	Viewer   *Viewer
	Writer   *Writer
	Activity *Activity
	Hosts    *Hosts
	Requests *Requests
	Members  *Members
	Upkeep   *Upkeep
}

// core is what the subjects share: the parts of the server, and the access check.
type core struct {
	store     *storage.Store
	auth      *oauth.Server
	syncer    *hostsync.Syncer
	index     *indexer.Indexer
	meaning   *meaning.Index
	query     *query.Searcher
	pool      *extract.Pool
	unhealthy unhealthyCache
	Limits    Limits
}

// New returns the operations on one store.
func New(c Config) *Service {
	shared := &core{store: c.Store, auth: c.Auth, syncer: c.Syncer, index: c.Index, meaning: c.Meaning, query: c.Query, pool: c.Pool}
	shared.Limits = newLimits(shared)
	reader, writer, hosts := newReader(shared), &Writer{shared}, &Hosts{shared}
	return &Service{
		core: shared, Finder: &Finder{shared}, Reader: reader, Viewer: newViewer(reader), Writer: writer, Activity: &Activity{shared, writer},
		Hosts: hosts, Requests: &Requests{core: shared, hosts: hosts}, Members: &Members{shared}, Upkeep: &Upkeep{shared},
	}
}

// Caller is an agent or a person, for the length of one request.
type Caller struct {
	*model.Access
	// Origin is the server's URL, for links.
	Origin string
	// During an undo, undoes is the change's id, and removeFolder the folder that it had made.
	undoes, removeFolder string
}

// reaches reports whether the caller has scopes in some part of a host, which may be nil.
func (c Caller) reaches(scopes model.Scopes, h *model.Host) bool {
	return h != nil && (h.ID == c.Pad || c.Allows(scopes, model.Space{Host: h.ID}))
}

// spaces lists the parts of a host in which the caller has any of scopes.
func (c Caller) spaces(scopes model.Scopes, h *model.Host) (spaces []model.Space) {
	if h == nil {
		return nil
	}
	if c.Hosts[h.ID]&scopes != 0 {
		spaces = append(spaces, model.Space{Host: h.ID})
	}
	if h.ID == c.Pad {
		for _, folder := range c.Folders {
			spaces = append(spaces, model.Space{Host: h.ID, Folder: folder})
		}
	}
	return spaces
}

// networkName is "" for a network that was just removed, and so matches no address.
func (s *core) networkName(c Caller) string {
	if n := s.store.Directory().Network(c.Network); n != nil {
		return n.Name
	}
	return ""
}

// PadFolder is the address of an agent's own folder. A person's is the pad itself.
func (s *core) PadFolder(c Caller) string {
	if c.Grant == 0 {
		return s.store.Directory().Address(c.Pad, "")
	}
	return s.store.Directory().Address(c.Pad, model.AgentsFolder+c.Folders[0]+"/")
}

func event(c Caller, action string, p place) storage.AuditEvent {
	e := storage.AuditEvent{Person: c.Person, Network: c.Network, Grant: c.Grant, Agent: c.Agent, Action: action, Path: p.path, Undoes: c.undoes}
	if p.host != nil {
		e.Host, e.Location = p.host.ID, p.host.Place()
	}
	return e
}

// auditLookup notes what an agent looked at. A person's own looks are not kept.
func (s *core) auditLookup(c Caller, action string, p place, detail string) {
	if c.Grant != 0 {
		e := event(c, action, p)
		e.Lookup, e.Detail = true, detail
		s.store.Audit(e)
	}
}
