package check

import (
	"bytes"
	"compress/gzip"
	"crypto/hpke"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/landfall-project/landfall/internal/requests"
)

// The limits of one namespace's check. A question and its answer are stored in one object, which kcp takes up to 1.5 MiB.
const (
	MaxObjects       = 1000
	maxPlainBytes    = 8 << 20
	maxQuestionBytes = 768 << 10
	maxAnswerBytes   = 256 << 10
)

// ErrTooLarge is for a question or an answer that is past a limit.
var ErrTooLarge = fmt.Errorf("one check takes %d objects of a namespace and %d MiB, which must compress to %d KiB and their results to %d KiB: check fewer at a time",
	MaxObjects, maxPlainBytes>>20, maxQuestionBytes>>10, maxAnswerBytes>>10)

// replyInfo is part of the format. A question's has the asker's key too, so that nobody else can put it again.
const replyInfo = "landfall check v1"

// Seal encrypts a question for a syncer.
func (q Question) Seal(syncerKey, askerKey []byte) ([]byte, error) {
	if len(q.Objects) > MaxObjects {
		return nil, ErrTooLarge
	}
	return seal(q, syncerKey, replyInfo+string(askerKey), maxQuestionBytes)
}

// OpenQuestion decrypts one, and returns its size too.
func OpenQuestion(key hpke.PrivateKey, askerKey, sealed []byte) (q Question, size int, err error) {
	size, err = open(&q, key, replyInfo+string(askerKey), sealed)
	if len(q.Objects) > MaxObjects {
		return Question{}, size, ErrTooLarge
	}
	return q, size, err
}

// SealReply encrypts a syncer's reply for whoever has asked.
func SealReply[T Greeting | Answer](reply T, askerKey []byte) ([]byte, error) {
	return seal(reply, askerKey, replyInfo, maxAnswerBytes)
}

func seal[T Question | Greeting | Answer](value T, publicKey []byte, info string, limit int) ([]byte, error) {
	plain, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	if len(plain) > maxPlainBytes {
		return nil, ErrTooLarge
	}
	sealed, err := requests.Encrypt(publicKey, info, compress(plain))
	if len(sealed) > limit {
		return nil, ErrTooLarge
	}
	return sealed, err
}

func compress(plain []byte) []byte {
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, _ = packer.Write(plain) // A Buffer takes every write.
	_ = packer.Close()
	return packed.Bytes()
}

// errUnreadable stands for any error of decoding, which could quote a Secret.
var errUnreadable = errors.New("it is damaged, or was encrypted for another key")

func open[T Question | Greeting | Answer](into *T, key hpke.PrivateKey, info string, sealed []byte) (size int, err error) {
	packed, err := requests.Decrypt(key, info, sealed)
	if err != nil {
		return 0, errUnreadable
	}
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return 0, errUnreadable
	}
	switch plain, err := io.ReadAll(io.LimitReader(unpacker, maxPlainBytes+1)); {
	case len(plain) > maxPlainBytes:
		return len(plain), ErrTooLarge
	case err != nil, json.Unmarshal(plain, into) != nil:
		return len(plain), errUnreadable
	default:
		return len(plain), nil
	}
}
