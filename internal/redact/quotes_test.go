package redact_test

import (
	"encoding/base64"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/redact"
)

func TestKeepHidden(t *testing.T) {
	const (
		quoting = `{password: hunter2-hunter2, conditions: [{reason: Badhunter2-hunter2, message: "tried aHVudGVyMi1odW50ZXIy, then new-password, at 10.0.0.1"}]}`
		hidden  = `{password: "[redacted]", conditions: [{reason: BadRedacted, message: "tried [redacted], then [redacted], at [address]"}]}`
	)
	before := redact.Scope{Index: indexOf(secret("a", "hunter2-hunter2"), secret("b", "new-password"))}
	rotated := redact.Scope{Index: indexOf(secret("b", "new-password"))}
	type step struct {
		scope        redact.Scope
		restart      bool
		status, want string
	}
	for name, steps := range map[string][]step{
		"the text stays":   {{before, false, quoting, hidden}, {rotated, false, quoting, hidden}, {redact.Scope{}, false, quoting, hidden}},
		"across a restart": {{before, false, quoting, hidden}, {rotated, true, quoting, hidden}, {redact.Scope{}, false, quoting, hidden}},
		"the text changes around the value": {
			{before, false, quoting, hidden}, {rotated, false, `{message: "gave up on hunter2-hunter2"}`, `{message: "gave up on [redacted]"}`},
		},
		"something else takes its place": {{before, false, quoting, hidden}, {rotated, false, `{password: is-accepted}`, `{password: is-accepted}`}},
		"another text after a restart": {
			{before, false, `{message: "tried hunter2-hunter2"}`, `{message: "tried [redacted]"}`},
			{rotated, true, `{message: "is connected"}`, `{message: "is connected"}`},
		},
		"what was withheld is shown": {
			{redact.Scope{Blind: true}, false, `{leader: orders-primary}`, `{leader: "[withheld]"}`},
			{rotated, false, `{leader: orders-primary}`, `{leader: orders-primary}`},
		},
	} {
		var quotes *redact.Quotes
		var shown map[string]any
		for i, step := range steps {
			if step.restart {
				quotes = nil
			}
			shown, quotes = redact.KeepHidden(redact.New(step.scope), quotes, shown, func(s redact.Scrubber) map[string]any { return s.Status(parse(t, step.status)) })
			if diff := cmp.Diff(parse(t, step.want), shown); diff != "" {
				t.Errorf("%s, step %d (-want +got):\n%s", name, i, diff)
			}
		}
	}
}

func TestAgainLeavesMarks(t *testing.T) {
	s := redact.New(redact.Scope{Index: indexOf(secret("a", "redacted"), secret("b", "new-password"))})
	if diff := cmp.Diff("[redacted] and [redacted]", s.Again(s.Again("[redacted] and new-password"))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCredentials(t *testing.T) {
	data := map[string]any{}
	for key, value := range map[string]string{
		"password": "made-by-an-operator", "DB_HOST": "orders-primary", "username": "orders-owner", "ca.crt": "a-public-certificate", "ghost": "not-a-host-at-all",
		"uri":      "postgresql://app:only%2Fin-the-uri@orders-primary.databases.example.com:5432/app",
		"callback": "https://hooks.example.com/services/a-token-in-the-path",
	} {
		data[key] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	s := redact.New(redact.Scope{Index: indexOf(redact.Credentials(&unstructured.Unstructured{Object: map[string]any{"data": data}}))})
	for text, want := range map[string]string{
		"made-by-an-operator, not-a-host-at-all":                "[redacted], [redacted]",
		"orders-owner at orders-primary, a-public-certificate":  "orders-owner at orders-primary, a-public-certificate",
		"orders-primary.databases.example.com":                  "orders-primary.databases.example.com",
		"postgresql://app:only%2Fin-the-uri@orders-primary/app": "postgresql://[redacted]@orders-primary/app",
		"bad password only/in-the-uri":                          "bad password [redacted]",
		"POST /services/a-token-in-the-path":                    "POST [redacted]",
	} {
		if diff := cmp.Diff(want, s.ForOperator(text)); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	}
}
