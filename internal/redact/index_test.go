package redact_test

import (
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"net/url"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/redact"
)

func secret(name, value string) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"kind":     "Secret",
		"metadata": map[string]any{"name": name},
		"data":     map[string]any{"key": base64.StdEncoding.EncodeToString([]byte(value))},
	}}
}

func indexOf(secrets ...*unstructured.Unstructured) *redact.Index {
	revisions := make([]redact.Revision, len(secrets))
	for i, s := range secrets {
		revisions[i] = redact.Revision{Name: s.GetName(), Version: "1"}
	}
	return (*redact.Index)(nil).With(revisions, func(i int) *unstructured.Unstructured { return secrets[i] })
}

func randomValue(random *rand.Rand, runes int) string {
	alphabet := []rune("ABCXYZabcxyz0189 \n\"\\/%+=-.ä")
	var value strings.Builder
	for range runes {
		value.WriteRune(alphabet[random.IntN(len(alphabet))])
	}
	return value.String()
}

func TestIndexHidesWhatAFullSearchDoes(t *testing.T) {
	hidden := 0
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		value := randomValue(random, 1+random.IntN(1<<random.IntN(9)))
		secrets := []*unstructured.Unstructured{secret("a", randomValue(random, 100)), secret("b", value)}
		full, indexed := redact.New(redact.Scope{Secrets: secrets}), redact.New(redact.Scope{Index: indexOf(secrets...)})

		from, to := random.IntN(len(value)), random.IntN(len(value))
		line, _, _ := strings.Cut(value, "\n")
		for _, part := range []string{value, value[:to] + "...", value[min(from, to):max(from, to)], line} {
			for _, echo := range []string{
				part, strconv.Quote(part), url.QueryEscape(part),
				base64.StdEncoding.EncodeToString([]byte(part)), hex.EncodeToString([]byte(part)), fmt.Sprintf("%d", []byte(part)),
			} {
				text := "~ " + echo + " ~"
				want := full.ForOperator(text)
				if got := indexed.ForOperator(text); got != want {
					t.Fatalf("seed %d: with the value %q, %q became %q, want %q", seed, value, text, got, want)
				}
				hidden += strings.Count(want, "[redacted]")
			}
		}
	}
	if hidden < 1000 {
		t.Errorf("only %d values were hidden, so little was compared", hidden)
	}
}

func TestIndexReadsEachRevisionOnce(t *testing.T) {
	const text = "first-password second-password another-token"
	db1, db2, api := redact.Revision{Name: "db", Version: "1"}, redact.Revision{Name: "db", Version: "2"}, redact.Revision{Name: "api", Version: "1"}
	values := map[redact.Revision]string{db1: "first-password", db2: "second-password", api: "another-token"}
	var index *redact.Index
	for _, step := range []struct {
		name            string
		revisions, read []redact.Revision
		want            string
	}{
		{"at first", []redact.Revision{db1, api}, []redact.Revision{db1, api}, "[redacted] second-password [redacted]"},
		{"in another order", []redact.Revision{api, db1}, nil, "[redacted] second-password [redacted]"},
		{"during an update", []redact.Revision{db2, db1, api}, []redact.Revision{db2}, "[redacted] [redacted] [redacted]"},
		{"after it", []redact.Revision{api, db2}, nil, "first-password [redacted] [redacted]"},
		{"with no Secret", nil, nil, text},
	} {
		var read []redact.Revision
		index = index.With(step.revisions, func(i int) *unstructured.Unstructured {
			read = append(read, step.revisions[i])
			return secret(step.revisions[i].Name, values[step.revisions[i]])
		})
		if diff := cmp.Diff(step.read, read); diff != "" {
			t.Errorf("%s, it read (-want +got):\n%s", step.name, diff)
		}
		if got := redact.New(redact.Scope{Index: index}).Text(text); got != step.want {
			t.Errorf("%s, it says %q, want %q", step.name, got, step.want)
		}
	}
}

func TestPasswordInsideAValueIsHiddenByItself(t *testing.T) {
	for _, value := range []string{
		"postgres://app:Pass/w0rd77@db:5432/app",
		"postgres://app:Pass%2Fw0rd77@db:5432/app",
		"app:Pass/w0rd77@tcp(db:3306)/app",
		"jdbc:postgresql://db:5432/app?user=app&password=Pass/w0rd77&ssl=true",
		"Server=db;Pwd=Pass/w0rd77;Encrypt=true",
		"host: db\napi_key: 'Pass/w0rd77'\n",
		`{"auths":{"db":{"password":"Pass/w0rd77"}}}`,
		"other:*:*:app:x\ndb:5432:app:app:Pass/w0rd77\n",
	} {
		own := secret("db", value)
		for whose, scope := range map[string]redact.Scope{"the tenant's": {Index: indexOf(own)}, "the cluster's": {Index: indexOf(redact.Credentials(own))}} {
			if diff := cmp.Diff("[redacted] is too weak for app at db", redact.New(scope).Text("Pass/w0rd77 is too weak for app at db")); diff != "" {
				t.Errorf("%s %q (-want +got):\n%s", whose, value, diff)
			}
		}
	}
}
