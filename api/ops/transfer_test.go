package ops

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"inseam/storage/model"
)

// reply starts to send size bytes, and returns the client's end and how the sending ended.
func reply(t *testing.T, all *Transfers, size int) (net.Conn, <-chan error) {
	server, client := net.Pipe()
	ended := make(chan error, 1)
	go func() {
		defer server.Close()
		transfer := all.Start(t.Context(), Caller{}, server)
		defer transfer.End()
		transfer.Hold(size)
		_, err := transfer.Writer(server).Write(make([]byte, size))
		ended <- errors.Join(err, context.Cause(transfer.Context))
	}()
	synctest.Wait()
	return client, ended
}

func TestAClientMayBeSlowButNotStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := NewTransfers(func(Caller) bool { return true })
		_, stalled := reply(t, all, 1<<20)
		client, slow := reply(t, all, 1<<20)
		for err := error(nil); err == nil; time.Sleep(stallWait / 2) {
			_, err = io.CopyN(io.Discard, client, writeBytes)
		}
		if stalled, slow := <-stalled, <-slow; !errors.Is(stalled, os.ErrDeadlineExceeded) || slow != nil {
			t.Errorf("the stalled one ended with %v, and the slow one with %v", stalled, slow)
		}
		synctest.Wait()
		if all.held != 0 || len(all.open) != 0 {
			t.Errorf("%d bytes are still counted", all.held)
		}
	})
}

func TestAStalledReplyMakesRoomOrEndsWithItsAccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var revoked atomic.Bool
		all := NewTransfers(func(Caller) bool { return !revoked.Load() })
		var ends []<-chan error
		for range 4 {
			_, ended := reply(t, all, heldBytes/4)
			ends = append(ends, ended)
			time.Sleep(time.Second)
		}
		if err := <-ends[0]; !errors.Is(err, errNoRoom) || len(ends[1]) > 0 {
			t.Errorf("the oldest ended with %v; it alone should make room", err)
		}
		revoked.Store(true)
		for _, ended := range ends[1:] {
			if err := <-ended; !errors.Is(err, model.Forbidden) {
				t.Errorf("after the revocation: %v", err)
			}
		}
	})
}
