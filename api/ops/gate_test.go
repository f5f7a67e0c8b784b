package ops

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"inseam/storage/model"
)

func TestOneTokenCannotTakeTheWholeServer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(2)
		greedy, other := Caller{Access: &model.Access{Grant: 1}}, Caller{Access: &model.Access{Grant: 2}}
		ctx, cancel := context.WithCancel(t.Context())
		admitted := make(chan func(), maxWaiting)
		for range 2 + maxWaiting {
			go func() {
				if leave, err := gate.Enter(ctx, greedy); err == nil {
					admitted <- leave
				}
			}()
		}
		synctest.Wait()
		if len(admitted) != 2 {
			t.Fatalf("%d calls run at once", len(admitted))
		}
		if _, err := gate.Enter(ctx, greedy); !errors.Is(err, model.Unavailable) {
			t.Errorf("a call beyond the queue gave %v", err)
		}
		leave, err := gate.Enter(ctx, other)
		if err != nil {
			t.Fatal(err)
		}
		leave()
		(<-admitted)()
		synctest.Wait()
		if len(admitted) != 2 {
			t.Fatal("no waiting call took the free place")
		}
		cancel()
		synctest.Wait()
		(<-admitted)()
		(<-admitted)()
		if len(gate.lanes) != 0 {
			t.Error("callers who left are remembered")
		}
	})
}
