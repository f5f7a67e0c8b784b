package mail

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"inseam/indexer/extract/archive"
)

func messagesOf(r io.Reader) (messages []string, err error) {
	err = Messages(r, func(m archive.Member) error {
		data, err := io.ReadAll(m.Content)
		messages = append(messages, string(data))
		return err
	})
	return messages, err
}

const separator = "From a@example.org Mon Jan  1 10:00:00 2024\n"

func TestMessagesAreAsTheyWereSent(t *testing.T) {
	want := []string{"Subject: Long\n\n" + strings.Repeat("x", 3*heldSize) + "From a 10:00\nTo: me\n", "Subject: Blank\n\n\nFrom here on\n\n", "Subject: Last\n\nbye\n"}
	text := separator + strings.Join(want, "\n"+separator) + "\n"
	if got, err := messagesOf(strings.NewReader(text)); err != nil || !slices.Equal(got, want) {
		t.Errorf("%d messages, %.60q, and %v", len(got), got, err)
	}
	for _, cut := range []int{0, 10, len(separator), heldSize, len(text) - 30, len(text)} {
		lost := io.MultiReader(strings.NewReader(text[:cut]), iotest.ErrReader(io.ErrClosedPipe))
		if _, err := messagesOf(lost); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("a failure after %d bytes gives %v", cut, err)
		}
	}
}

func TestAMessageWithoutAPossibleDateHasItsSeparatorsTime(t *testing.T) {
	var times []string
	err := Messages(strings.NewReader(separator+"A: b\n\nFrom 17@xxx Tue Jan 02 11:00:00 +0000 2024\r\nDate: 10 Mar 2087 09:00:00 +0100\n"), func(m archive.Member) error {
		times = append(times, m.Modified.Format("2006-01-02 15"))
		return nil
	})
	if err != nil || !slices.Equal(times, []string{"2024-01-01 10", "2024-01-02 11"}) {
		t.Errorf("%q, and %v", times, err)
	}
}

func FuzzMessages(f *testing.F) {
	f.Add([]byte(box))
	f.Add([]byte("\n" + separator + "A: b\r\n\r\n>From x\r\n" + separator + "A: c"))
	f.Fuzz(func(t *testing.T, data []byte) {
		whole, err := messagesOf(bytes.NewReader(data))
		dripped, _ := messagesOf(iotest.OneByteReader(bytes.NewReader(data)))
		if err != nil || !slices.Equal(whole, dripped) || len(strings.Join(whole, "")) > len(data) {
			t.Errorf("%q at once, %q byte by byte, and %v", whole, dripped, err)
		}
	})
}
