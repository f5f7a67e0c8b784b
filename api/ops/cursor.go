package ops

import (
	"encoding/base64"
)

// seal hides a cursor, whose numbers would tell how much there is out of the caller's sight.
func (s *Finder) seal(purpose string, cursor []byte) string {
	return base64.RawURLEncoding.EncodeToString(s.store.Seal(purpose, cursor))
}

func (s *Finder) unseal(purpose, sealed string) (cursor []byte, ok bool) {
	cursor, err := base64.RawURLEncoding.DecodeString(sealed)
	if err == nil {
		cursor, err = s.store.Unseal(purpose, cursor)
	}
	return cursor, err == nil
}
