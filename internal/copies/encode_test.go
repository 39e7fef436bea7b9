package copies_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/internal/copies"
)

func holding(text string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"text": text}}
}

// The API server decodes an apply with this very parser.
func TestEveryCharacterSurvivesAnApply(t *testing.T) {
	const block = 0x1000
	for first := rune(0); first <= unicode.MaxRune; first += block {
		var want strings.Builder
		for r := first; r < first+block; r++ {
			if utf8.ValidRune(r) {
				want.WriteString(string(r) + " ")
			}
		}
		body, err := copies.ApplyBody(holding(want.String()))
		if err != nil {
			t.Fatal(err)
		}
		var got struct {
			Text string `json:"text"`
		}
		if err := yaml.Unmarshal(body, &got); err != nil || got.Text != want.String() {
			t.Errorf("the characters from %U do not arrive as they were: %v", first, err)
		}
	}
}

func TestMarkupDoesNotGrowInAnApply(t *testing.T) {
	if body, err := copies.ApplyBody(holding("<a>&")); err != nil || string(body) != `{"text":"<a>&"}`+"\n" {
		t.Errorf("got %s, %v", body, err)
	}
}
