package requests

import (
	"crypto/ecdh"
	"crypto/hpke"
)

// Logs and manifests can hold Secret values. So they are encrypted for their one reader, and are hidden from
// those who may only read requests, from the hub and other targets, and from kcp's storage and audit log.
var (
	kem  = hpke.DHKEM(ecdh.X25519())
	kdf  = hpke.HKDFSHA256()
	aead = hpke.AES256GCM()
)

// NewKey returns a key that is never stored.
func NewKey() (hpke.PrivateKey, error) { return kem.GenerateKey() }

// Encrypt returns what only the holder of a key can read, and only with the same info.
func Encrypt(publicKey []byte, info string, plain []byte) ([]byte, error) {
	key, err := kem.NewPublicKey(publicKey)
	if err != nil {
		return nil, err
	}
	return hpke.Seal(key, kdf, aead, []byte(info), plain)
}

// Decrypt undoes Encrypt.
func Decrypt(key hpke.PrivateKey, info string, sealed []byte) ([]byte, error) {
	return hpke.Open(key, kdf, aead, []byte(info), sealed)
}
