package ops

import (
	"errors"
	"testing"

	"inseam/storage/model"
)

func TestNoLinkIsGivenWhileNoServerRuns(t *testing.T) {
	out, err := New(Config{}).Requests.ConnectHost(t.Context(), Caller{Access: new(model.Access)}, ConnectInput{Kind: "git"})
	if !errors.Is(err, model.Unavailable) {
		t.Errorf("got %+v, %v", out, err)
	}
}
