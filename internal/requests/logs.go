package requests

import (
	"bytes"
	"crypto/hpke"
	"encoding/json"
	"fmt"
	"time"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
)

// The limits of one answer. Containers share the bytes equally.
const (
	MaxLogBytes      = 512 << 10
	MaxLogLines      = 10_000
	MaxLogContainers = 20
)

// Logs is the answer to a LogRequest.
type Logs struct {
	Containers []Log `json:"containers"`
	// Omitted counts the containers beyond MaxLogContainers.
	Omitted int `json:"omitted,omitempty"`
}

// Log is that of one container.
type Log struct {
	// LogCursor is where Text ends.
	api.LogCursor
	Previous bool `json:"previous,omitempty"`
	// Ended is true if this run of the container will write no more.
	Ended bool `json:"ended,omitempty"`
	// Text has a time before each line.
	Text []byte `json:"text,omitempty"`
	// Cut is true if a limit has left earlier lines out.
	Cut bool `json:"cut,omitempty"`
	// Problem says why the log cannot be read.
	Problem string `json:"problem,omitempty"`
}

// SplitLine parts a line of a Log from its time. That is zero for a line which has none, such as the rest of one that was cut.
func SplitLine(line []byte) (time.Time, []byte) {
	stamp, text, _ := bytes.Cut(line, []byte(" "))
	at, err := time.Parse(time.RFC3339Nano, string(stamp))
	if err != nil {
		return time.Time{}, line
	}
	return at, text
}

// logsInfo is part of the format.
const logsInfo = "landfall logs v1"

// Seal encrypts logs for a request's key.
func (l Logs) Seal(publicKey []byte) ([]byte, error) {
	plain, _ := json.Marshal(l) //nolint:errchkjson // Strings, bytes and numbers always encode.
	return Encrypt(publicKey, logsInfo, plain)
}

// Open decrypts an answer.
func Open(key hpke.PrivateKey, sealed []byte) (logs Logs, err error) {
	plain, err := Decrypt(key, logsInfo, sealed)
	if err == nil {
		err = json.Unmarshal(plain, &logs)
	}
	if err != nil {
		return logs, fmt.Errorf("decrypting the logs: %w", err)
	}
	return logs, nil
}
