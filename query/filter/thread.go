package filter

import (
	"context"
	"slices"
	"strings"

	"inseam/indexer/schema"
)

// Joining threads takes up to maxRounds of maxMails each.
const maxRounds, maxMails = 50, 500

// joinedThreads returns a thread and all that continue it or that it continues. A mail's
// thread is the first message that it refers to, and some programs name only the last.
func (d Documents) joinedThreads(ctx context.Context, thread string) ([]string, error) {
	// ids has the messages and threads of the conversation, which are named alike.
	ids := []string{strings.ToLower(thread)}
	threads := slices.Clone(ids)
	for round, asked := 0, 0; asked < len(ids) && round < maxRounds; round++ {
		var terms []string
		for _, id := range ids[asked:] {
			asThread, _ := schema.Named(schema.Thread).Terms(id)
			terms = append(terms, asThread...)
			if slices.Contains(threads, id) {
				asMessage, _ := schema.Named(schema.Message).Terms(id)
				terms = append(terms, asMessage...)
			}
		}
		asked = len(ids)
		mails, err := d.withAny(ctx, terms, maxMails)
		if err != nil {
			return nil, err
		}
		for _, r := range mails {
			if r.Fields.Get(schema.Type) == schema.Mail {
				threads = appendNew(threads, r.Fields.Get(schema.Thread))
				ids = appendNew(appendNew(ids, r.Fields.Get(schema.Thread)), r.Fields.Get(schema.Message))
			}
		}
	}
	return threads, nil
}

func appendNew(list []string, item string) []string {
	if item == "" || slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
