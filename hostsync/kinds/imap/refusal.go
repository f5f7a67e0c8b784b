package imap

import (
	"errors"
	"regexp"
	"strconv"
	"time"

	"github.com/emersion/go-imap/v2"

	"inseam/hostsync/remote"
	"inseam/storage/model"
)

// Few servers have a response code for these, so their words are all that tells.
var (
	tooManyConnections = regexp.MustCompile(`(?i)too many (simultaneous |concurrent )?connections|maximum number of connections`)
	overBandwidth      = regexp.MustCompile(`(?i)exceeded (command or )?bandwidth limits`)
	backOffTime        = regexp.MustCompile(`(?i)backoff time: (\d{1,9}) milliseconds`) // Exchange
)

// throttleOf returns a Throttle error if a refusal asks us to come back later, and
// otherwise nil. It never quotes the server, which may repeat a password.
func throttleOf(answer *imap.Error) error {
	switch backOff := backOffTime.FindStringSubmatch(answer.Text); {
	case backOff != nil:
		ms, _ := strconv.Atoi(backOff[1])
		return remote.Throttle(time.Duration(ms)*time.Millisecond, "the server asks for fewer requests")
	case tooManyConnections.MatchString(answer.Text):
		return remote.Throttle(time.Minute, "the account has too many connections at once; close it in another mail program")
	case overBandwidth.MatchString(answer.Text):
		return remote.Throttle(time.Hour, "the account has passed its provider's limit on downloads")
	case answer.Code == imap.ResponseCodeLimit || answer.Code == "THROTTLED":
		return remote.Throttle(0, "the server asks for fewer requests")
	}
	return nil
}

// refusal gives a kind to the server's NO and BAD. Absence is never read from them.
func refusal(err error) error {
	answer, refused := errors.AsType[*imap.Error](err)
	if !refused || answer.Type == imap.StatusResponseTypeBye {
		return err
	}
	if throttled := throttleOf(answer); throttled != nil {
		return throttled
	}
	if answer.Code == imap.ResponseCodeNoPerm {
		return model.Forbidden.Errorf("the server says: %.300s", answer.Text)
	}
	return model.Unavailable.Errorf("the server says: %.300s", answer.Text)
}
