package storage

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hkdf"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"

	"inseam/storage/model"
)

const secretSize = 32

// secrets are the keys that follow from the store's secret, which is a file of
// its own so that Badger's files alone give no credential away.
type secrets struct {
	root []byte
	seal cipher.AEAD
	ids  cipher.Block
}

func newSecrets(root []byte) (secrets, error) {
	if len(root) != secretSize {
		return secrets{}, fmt.Errorf("%s has %d bytes, not %d: %w", secretFile, len(root), secretSize, model.ErrDamaged)
	}
	derive := func(purpose string) (cipher.Block, error) {
		k, err := hkdf.Expand(sha256.New, root, purpose, secretSize)
		if err != nil {
			return nil, err
		}
		return aes.NewCipher(k)
	}
	ids, idsErr := derive("ids")
	block, err := derive("seal")
	if err = errors.Join(err, idsErr); err != nil {
		return secrets{}, err
	}
	seal, err := cipher.NewGCMWithRandomNonce(block)
	return secrets{root: root, seal: seal, ids: ids}, err
}

// Seal encrypts and authenticates plain, for one purpose.
func (s *Store) Seal(purpose string, plain []byte) []byte {
	return s.secrets.seal.Seal(nil, nil, plain, []byte(purpose))
}

// Unseal undoes Seal. It fails with Invalid on anything else.
func (s *Store) Unseal(purpose string, sealed []byte) ([]byte, error) {
	plain, err := s.secrets.seal.Open(nil, nil, sealed, []byte(purpose))
	if err != nil {
		return nil, model.Invalid.Errorf("this %s was not made by this server", purpose)
	}
	return plain, nil
}

// PublicID is a record's id as clients see it. Unlike the counter behind it, it
// does not tell how many other documents there are.
func (s *Store) PublicID(id model.RecordID) string {
	var block [aes.BlockSize]byte
	binary.BigEndian.PutUint64(block[:], uint64(id))
	s.secrets.ids.Encrypt(block[:], block[:])
	return hex.EncodeToString(block[:10])
}
