package copies

import (
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Packed is a JSON object as text, which takes a fraction of the memory of its maps.
type Packed []byte

// Pack encodes what was decoded from JSON.
func Pack(content map[string]any) Packed {
	if len(content) == 0 {
		return nil
	}
	encoded, err := json.Marshal(content)
	if err != nil {
		panic(fmt.Errorf("encoding what was decoded from JSON: %w", err))
	}
	return encoded
}

// Unpack returns the content, which the caller may change.
func (p Packed) Unpack() *unstructured.Unstructured {
	content := map[string]any{}
	if err := utiljson.Unmarshal(p, &content); p != nil && err != nil {
		panic(fmt.Errorf("decoding what was encoded as JSON: %w", err))
	}
	return &unstructured.Unstructured{Object: content}
}
