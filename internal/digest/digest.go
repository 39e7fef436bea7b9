// Package digest makes the short hashes that Landfall puts in names and labels.
// They are stored in kcp and on clusters, so the function must never change.
package digest

import (
	"crypto/sha256"
	"encoding/binary"
)

const alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"

// Of returns length lower-case letters and digits, about 5.17 bits each, that
// depend on the parts and on where each ends. length is at most 16.
func Of(length int, parts ...string) string {
	var input []byte
	for _, part := range parts {
		input = binary.AppendUvarint(input, uint64(len(part)))
		input = append(input, part...)
	}
	sum := sha256.Sum256(input)
	out := make([]byte, length)
	for i := range out {
		out[i] = alphabet[int(binary.BigEndian.Uint16(sum[2*i:]))%len(alphabet)]
	}
	return string(out)
}
