package check

import (
	"bytes"
	"crypto/hpke"
	"crypto/rand"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/requests"
)

func newKey(t *testing.T) (hpke.PrivateKey, []byte) {
	t.Helper()
	key, err := requests.NewKey()
	if err != nil {
		t.Fatal(err)
	}
	return key, key.PublicKey().Bytes()
}

func secrets(count int, value string) []*unstructured.Unstructured {
	return slices.Repeat([]*unstructured.Unstructured{{Object: map[string]any{"apiVersion": "v1", "kind": "Secret", "value": value, "number": int64(1)}}}, count)
}

func TestAQuestionOpensOnlyForItsSyncerAndItsAsker(t *testing.T) {
	syncer, syncerKey := newKey(t)
	other, otherKey := newKey(t)
	_, askerKey := newKey(t)
	question := Question{Objects: secrets(1, "hunter2"), Namespaces: []Namespace{{Name: "shop"}}}
	sealed, err := question.Seal(syncerKey, askerKey)
	if err != nil || bytes.Contains(sealed, []byte("hunter2")) {
		t.Fatalf("got %q, %v", sealed, err)
	}
	opened, _, err := OpenQuestion(syncer, askerKey, sealed)
	if diff := cmp.Diff(question, opened); err != nil || diff != "" {
		t.Error(err, diff)
	}
	if _, _, err := OpenQuestion(other, askerKey, sealed); err == nil {
		t.Error("another syncer has opened it")
	}
	if _, _, err := OpenQuestion(syncer, otherKey, sealed); err == nil {
		t.Error("someone else has had it answered")
	}
}

func TestLimits(t *testing.T) {
	syncer, key := newKey(t)
	var noise strings.Builder
	for noise.Len() < 2*maxQuestionBytes {
		noise.WriteString(rand.Text())
	}
	for name, c := range map[string]struct {
		objects []*unstructured.Unstructured
		want    error
	}{
		"the most objects":      {secrets(MaxObjects, "a"), nil},
		"one more":              {secrets(MaxObjects+1, "a"), ErrTooLarge},
		"much that compresses":  {secrets(7, strings.Repeat("a", 1<<20)), nil},
		"too much of that":      {secrets(8, strings.Repeat("a", 1<<20)), ErrTooLarge},
		"less that does not do": {secrets(1, noise.String()), ErrTooLarge},
	} {
		if _, err := (Question{Objects: c.objects}).Seal(key, key); !errors.Is(err, c.want) {
			t.Errorf("%s: got %v, want %v", name, err, c.want)
		}
	}

	// Another client need not keep to them.
	for _, plain := range []string{strings.Repeat(" ", 4*maxPlainBytes) + "{}", `{"objects":[` + strings.Repeat("null,", MaxObjects) + "null]}"} {
		sealed, err := requests.Encrypt(key, replyInfo+string(key), compress([]byte(plain)))
		if err != nil {
			t.Fatal(err)
		}
		if _, size, err := OpenQuestion(syncer, key, sealed); !errors.Is(err, ErrTooLarge) || size > maxPlainBytes+1 {
			t.Errorf("it has read %d bytes, and returned %v", size, err)
		}
	}
}
