package web

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"inseam/api/ops"
	"inseam/oauth/grant"
	"inseam/storage/model"
)

const (
	activityPath  = "/activity"
	eventsPerPage = 50
)

// activityPages show what agents did, and undo it.
type activityPages struct {
	activity *ops.Activity
	viewer   *ops.Viewer
	access   grant.Checker
	grants   *grant.Grants
}

func (s *activityPages) pages() []page {
	return []page{
		{path: activityPath, tab: "Activity", show: s.showActivity, actions: actions{"undo": s.undo, "undo-picked": s.undoPicked}},
		{path: undoPath, show: s.showAgentUndo, actions: actions{"undo-agent": s.undoAgent}},
		{path: activityPath + "/{id}", show: s.showChange, actions: actions{"undo": s.undo}},
	}
}

// verbs put an event's action into words. Any other is shown as it is.
var verbs = map[string]string{
	"search": "searched for", "grep": "searched for the pattern", "get": "looked up", "list": "listed", "changes": "listed changes",
	"write": "overwrote", "edit": "edited", "move": "moved", "delete": "deleted",
	"connect_host": "asked for a new host", "disconnect_host": "asked to remove a host",
	"add host": "added the host", "change host": "changed the host", "remove host": "removed the host", "confirm deletion": "confirmed a deletion on",
	"approve": "was given access", "revoke": "lost its access", "sign-in": "signed in", "security": "changed how you sign in", "member": "have a new member",
}

type shownEvent struct {
	ops.Event
	Who, Verb string
}

func showEvent(e ops.Event) shownEvent {
	shown := shownEvent{e, e.Agent, cmp.Or(verbs[e.Action], e.Action)}
	if e.Grant == 0 {
		shown.Who = "You"
	}
	switch {
	case e.Undoes != "" && e.To != "":
		shown.Verb = "undid a move, from"
	case e.Undoes != "":
		shown.Verb = "undid a change to"
	case e.Before == "" && e.After != "" && e.Grant == 0:
		shown.Verb = "restored" // It is the only way in which a person makes a document.
	case e.Before == "" && e.After != "":
		shown.Verb = "created"
	}
	return shown
}

// Pickable reports whether the change can be undone, perhaps after later ones. An undo
// is not, or ticking a whole page would bring back what it took away.
func (e shownEvent) Pickable() bool {
	return e.Undoes == "" && (e.UndoState == ops.Undoable || e.UndoState == ops.Overtaken)
}

func (s *activityPages) showActivity(v *visit) (err error) {
	var data struct {
		Events []shownEvent
		Agents []grant.Grant
		Asked  model.AuditQuery
		Older  string
		// Pickable says that some change on the page can be undone.
		Pickable bool
	}
	data.Asked = model.AuditQuery{Grant: model.GrantID(v.query.count("agent")), ChangesOnly: v.query.Get("only") == "changes", Limit: eventsPerPage + 1}
	if before, err := strconv.ParseInt(v.query.Get("before"), 10, 64); err == nil {
		data.Asked.Before = time.Unix(0, before)
	}
	events, err := s.activity.List(v.ctx, v.person, data.Asked)
	if err != nil {
		return err
	}
	if len(events) > eventsPerPage {
		// Events of one instant stay on one page, unless they fill it.
		next := events[eventsPerPage].At
		cut := slices.IndexFunc(events, func(e ops.Event) bool { return e.At.Equal(next) })
		events = events[:cmp.Or(cut, eventsPerPage)]
		data.Older = v.with("before", strconv.FormatInt(events[len(events)-1].At.UnixNano(), 10))
	}
	for _, e := range events {
		data.Events = append(data.Events, showEvent(e))
		data.Pickable = data.Pickable || showEvent(e).Pickable()
	}
	if data.Agents, err = s.grants.List(v.person.ID); err != nil {
		return err
	}
	return v.render("activity", data)
}

func (s *activityPages) showChange(v *visit) error {
	events, err := s.activity.Changes(v.ctx, v.person, v.pathVar("id"))
	if err != nil {
		return err
	}
	e := events[0]
	data := struct {
		Event shownEvent
		Diff  *shownDiff
	}{Event: showEvent(e)}
	if access, err := s.access.PersonAccess(v.person.ID, e.Network); err == nil && e.Address != "" && e.To == "" {
		data.Diff = showDiff(v, s.viewer, ops.Caller{Access: access}, e.Address, e.Before, e.After)
	}
	return v.render("change", data)
}
