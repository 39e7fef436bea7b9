package redact_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall-project/landfall/internal/redact"
)

func parse(t *testing.T, text string) (status map[string]any) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &status); err != nil {
		t.Fatal(err)
	}
	return status
}

func TestStatus(t *testing.T) {
	scope := redact.Scope{
		Index:   indexOf(secret("a", "hunter2-hunter2"), secret("b", "database"), secret("c", "Available"), secret("d", "12345678")),
		Renames: map[string]string{"kcp-0a1b2c3d4e5f": "shop"},
		Hidden:  []string{"landfall-east"},
	}
	const times = `{startTime: "2026-01-01T10:00:00Z", replicas: 3, paused: false}`
	// The value lies across two of the pieces in which a long field is searched.
	before, after := strings.Repeat("x", 16<<10-5), strings.Repeat("y", 4<<10)
	for name, c := range map[string]struct {
		status, want string
		blind        bool
	}{
		"a true condition": {
			status: `{conditions: [{type: Ready, status: "True", message: "uses hunter2-hunter2 at 10.0.0.1"}]}`,
			want:   `{conditions: [{type: Ready, status: "True", message: "uses [redacted] at [address]"}]}`,
		},
		"a type and a reason stay one word": {
			status: `{conditions: [{type: hunter2-hunter2, status: "False", reason: Badhunter2-hunter2}]}`,
			want:   `{conditions: [{type: Redacted, status: "False", reason: BadRedacted}]}`,
		},
		"any field, at any depth": {
			status: `{dsn: "pg://me:hunter2-hunter2@db", tried: [[aHVudGVyMi1odW50ZXIy]]}`,
			want:   `{dsn: "pg://me:[redacted]@db", tried: [["[redacted]"]]}`,
		},
		"keys stay apart": {
			status: `{logins: {hunter2-hunter2: 1, database: 2}}`,
			want:   `{logins: {"[redacted]": 2, "[redacted]-2": 1}}`,
		},
		"the cluster's names": {
			status: `{active: [{namespace: kcp-0a1b2c3d4e5f}], peer: kcp-zzzzzzzzzzzz/theirs, by: landfall-east}`,
			want:   `{active: [{namespace: shop}], peer: "[hidden]", by: "[hidden]"}`,
		},
		"an address in prose, and one that stands alone": {
			status: `{note: "cannot reach 10.0.0.1", loadBalancer: {ingress: [{ip: 10.0.0.1}]}}`,
			want:   `{note: "cannot reach [address]", loadBalancer: {ingress: [{ip: 10.0.0.1}]}}`,
		},
		"a long field":                      {status: `{log: ` + before + `hunter2-hunter2` + after + `}`, want: `{log: "` + before + `[redacted]` + after + `"}`},
		"a field's name that holds a value": {status: `{databaseName: shop}`, want: `{databaseName: shop}`},
		"Kubernetes' own word":              {status: `{conditions: [{type: Available}]}`, want: `{conditions: [{type: Available}]}`},
		"a quantity is left out":            {status: `{capacity: {storage: "12345678", cpu: "2"}}`, want: `{capacity: {cpu: "2"}}`},
		"times and other types":             {status: times, want: times},
		"with Secrets unknown": {
			blind:  true,
			status: `{phase: Bound, replicas: 3, dsn: anything, message: anything}`,
			want:   `{phase: Bound, replicas: 3, dsn: "[withheld]", message: "` + redact.Withheld + `"}`,
		},
	} {
		scope.Blind = c.blind
		if diff := cmp.Diff(parse(t, c.want), redact.New(scope).Status(parse(t, c.status))); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
