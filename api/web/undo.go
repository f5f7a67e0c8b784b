package web

import (
	"slices"
	"time"

	"inseam/api/ops"
	"inseam/storage/model"
)

const (
	undoPath = activityPath + "/undo"
	// localMinute is how a browser's field for a date and a time gives them.
	localMinute = "2006-01-02T15:04"
	// refusalsNamed is how many of the changes that were not undone a page explains.
	refusalsNamed = 100
)

// undo reverses the one change whose button was pressed.
func (s *activityPages) undo(v *visit) error {
	events, err := s.activity.Changes(v.ctx, v.person, v.form.Get("change"))
	if err != nil {
		return err
	}
	e := events[0]
	if err := s.activity.Undo(v.ctx, e); err != nil {
		return err
	}
	outcome := "is as it was before"
	switch {
	case e.To != "":
		outcome = "is back in its place"
	case e.Before == "":
		outcome = "is removed, and kept as a version"
	case e.After == "":
		outcome = "is back"
	}
	return v.done(v.r.URL.RequestURI(), "Undone: "+model.ShortAddress(e.Address)+" "+outcome+".")
}

func (s *activityPages) undoPicked(v *visit) error {
	if !v.form.Has("pick") {
		return model.Invalid.Errorf("tick the changes to undo")
	}
	events, err := s.activity.Changes(v.ctx, v.person, v.form.Values["pick"]...)
	if err != nil {
		return err
	}
	return s.undoAll(v, v.r.URL.RequestURI(), events)
}

// undoAll goes on past a change that cannot be undone, and then shows which those were.
func (s *activityPages) undoAll(v *visit, next string, events []ops.Event) error {
	type refusal struct {
		shownEvent
		Reason string
	}
	var report struct {
		Undone, Refused int64
		Refusals        []refusal
	}
	for _, e := range notUndone(events) {
		err := s.activity.Undo(v.ctx, e)
		switch {
		case err == nil:
			report.Undone++
			continue
		case v.ctx.Err() != nil:
			return err
		case report.Refused < refusalsNamed:
			report.Refusals = append(report.Refusals, refusal{showEvent(e), v.excuse(err)})
		}
		report.Refused++
	}
	if report.Refused == 0 {
		return v.done(next, "Undone: "+several(report.Undone, "change")+".")
	}
	return v.showResult(func(v *visit) error { return v.render("undo-report", report) })
}

func notUndone(events []ops.Event) []ops.Event {
	return slices.DeleteFunc(events, func(e ops.Event) bool { return e.UndoState == ops.Undone })
}

// showAgentUndo asks for an agent and a time, and lists what would be undone.
func (s *activityPages) showAgentUndo(v *visit) (err error) {
	zone, now := wordingFor(v).zone, v.site.Store.Now()
	data := struct {
		Writers []model.AuditEvent
		Agent   model.GrantID
		// Since is the field's value. From and To are the same span in nanoseconds, so
		// that the form undoes just what the page lists.
		Since, Zone string
		From, To    int64
		Changes     []shownEvent
		Paging      paging
	}{Agent: model.GrantID(v.query.id("agent")), Zone: zone.String(), To: now.UnixNano()}
	if data.Writers, err = s.activity.Writers(v.ctx, v.person); err != nil {
		return err
	}
	if len(data.Writers) == 0 {
		return v.render("undo", data)
	}
	latest := data.Writers[max(slices.IndexFunc(data.Writers, func(e model.AuditEvent) bool { return e.Grant == data.Agent }), 0)]
	from, err := time.ParseInLocation(localMinute, v.query.Get("since"), zone)
	if err != nil {
		from = latest.At.Add(-time.Hour).Truncate(time.Minute)
	}
	if oldest := now.Add(-model.VersionLife); from.Before(oldest) {
		from = oldest
	}
	data.Agent, data.Since, data.From = latest.Grant, from.In(zone).Format(localMinute), from.UnixNano()
	events, err := s.activity.ChangesBy(v.ctx, v.person, data.Agent, from, now)
	if err != nil {
		return err
	}
	events, data.Paging = pageOf(v, notUndone(events), eventsPerPage)
	for _, e := range events {
		data.Changes = append(data.Changes, showEvent(e))
	}
	return v.render("undo", data)
}

func (s *activityPages) undoAgent(v *visit) error {
	agent, instant := model.GrantID(v.form.id("agent")), func(name string) time.Time { return time.Unix(0, int64(v.form.id(name))) }
	if agent == 0 {
		return model.Invalid.Errorf("choose an agent")
	}
	events, err := s.activity.ChangesBy(v.ctx, v.person, agent, instant("from"), instant("to"))
	if err != nil {
		return err
	}
	return s.undoAll(v, activityPath, events)
}
