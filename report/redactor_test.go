package report_test

import (
	"math"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/report"
)

func TestTextHidesTheCluster(t *testing.T) {
	redactor := redactorFor(objectOfKind("Service", "x", map[string]any{
		"spec":   []any{"10.0.0.12", "https://mine.example.com/a", "db.default.svc", "nginx:1234", "kcp-writtenbyme1"},
		"status": "10.9.9.9",
	}))
	for text, want := range map[string]string{
		"a\r\n\tb\x00c \x1b[31md\u202ee\x1b[0m \xff\u009b f":  "a b c de f",
		"pod kcp-0a1b2c3d4e5f/web":                            "pod default/web",
		"taken by ingress kcp-zzzzzzzzzzzz/their-shop.":       "taken by ingress [hidden].",
		"kcp-zzzzzz\u200bzzzzzz":                              "[hidden]",
		"system:serviceaccount:kube-system:job-controller: x": "[hidden]: x",
		"in landfall-east":                                    "in [hidden]",
		"10.0.0.1, 10.0.0.12:80, 10.9.9.9 and 10.96.0.0/12":   "[address], 10.0.0.12:80, [address] and [address]",
		"dial [fd00::1]:443: no":                              "dial [address]: no",
		"node:fd00:db8::7: no, ::ffff:1.2.3.4.":               "node:[address]: no, [address].",
		`Get "https://hook.sys:8443/v?a=b": no`:               `Get "[address]": no`,
		"lookup vault.corp on 10.96.0.10:53":                  "lookup [address] on [address]",
		"etcd-0:2379, api.corp:81, a.b.svc.cluster.local":     "[address], [address], [address]",
		"on ip-10-0-1-2.ec2.internal":                         "on [address]",
	} {
		if got := redactor.Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	for _, text := range []string{
		"https://mine.example.com/a, db.default.svc:5432, nginx:1234, kcp-writtenbyme1",
		`violates PodSecurity "restricted:latest" at 10:30:00 in std::bad_alloc, v1.34.3, postgres:16`,
		`admission webhook "validate.kyverno.svc-fail" denied the request`,
		"kcp-controllermanager is no namespace of ours",
	} {
		if got := redactor.Text(text); got != text {
			t.Errorf("Text(%q) = %q", text, got)
		}
	}
}

func TestTextHidesSecrets(t *testing.T) {
	own := func(value any) report.Redactor { return redactorFor(secretHolding("x", value)) }
	whole := func(fields map[string]any) report.Redactor { return redactorFor(objectOfKind("Secret", "x", fields)) }
	annotated := secretHolding("x", "new")
	annotated.SetAnnotations(map[string]string{"kubectl.kubernetes.io/last-applied-configuration": `{"stringData":{"key":"old"}}`})

	for name, c := range map[string]struct {
		redactor   report.Redactor
		text, want string
	}{
		"short, as a word":   {own("a"), `a bad value "a", YQ==`, `[redacted] bad value "[redacted]", [redacted]`},
		"short, as bytes":    {own("hu"), "[104 117] []byte{0x68, 0x75}", "[redacted] [redacted]"},
		"number":             {own(int64(8675309123)), "8675309123 or 8.675309123e+09", "[redacted] or [redacted]"},
		"nested":             {own(map[string]any{"inner": true}), "key: map[inner:true]", "key: map[[redacted]:[redacted]]"},
		"field is a string":  {whole(map[string]any{"stringData": "hunter2"}), "&{hunter2}", "&{[redacted]}"},
		"data is no base64":  {whole(map[string]any{"data": map[string]any{"k": "hunter2!"}}), "bad hunter2!", "bad [redacted]"},
		"trimmed":            {own(" pin\n"), "pin or cGlu", "[redacted] or [redacted]"},
		"one line":           {own("first line\n  s3cr\nlast"), "bad s3cr", "bad [redacted]"},
		"cut by the server":  {own("hunter2-s3cr3t"), "hunt... and hunter2… and hunter2-s", "[redacted] and [redacted] and [redacted]"},
		"quoted in part":     {own("postgres://u:correct-horse-battery@db"), "bad correct-horse-battery!", "bad [redacted]!"},
		"split by controls":  {own("hunter2"), "bad hun\u200bt\x00e\x1b[1mr2", "bad [redacted]"},
		"escaped as ASCII":   {own("pä/ss😀"), `bad p\u00e4\/ss\ud83d\ude00`, "bad [redacted]"},
		"overlapping values": {own([]any{"abcdefgh", "efghijkl"}), "<abcdefghijkl>", "<[redacted]>"},
		"last applied":       {redactorFor(annotated), "old to new", "[redacted] to [redacted]"},
		"older copy":         {redactorFor(secretHolding("x", "new"), nil, secretHolding("x", "old")), "old to new", "[redacted] to [redacted]"},
		"neighbours": {
			redactorFor(objectOfKind("Pod", "x", nil), secretHolding("x", "true"), secretHolding("y", "hunter22")),
			"true hunter22", "true [redacted]",
		},
	} {
		if got := c.redactor.Text(c.text); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTextDropsEchoedValuesFirst(t *testing.T) {
	const cause = " is not allowed here, because "
	got := report.Redactor{}.Text(`value "` + strings.Repeat("x", 3000) + `"` + cause + `"` + strings.Repeat("y", 3000) + `" is`)
	if !strings.Contains(got, cause) {
		t.Errorf("the cause is lost: %q", got)
	}
}

func TestForOperatorKeepsAllButSecrets(t *testing.T) {
	redactor := redactorFor(secretHolding("x", "hunter2"))
	kept := "10.0.0.1 landfall-east " + copyNamespace + strings.Repeat(" word", 1000)
	if got := redactor.ForOperator("hunter2\n" + kept); got != "[redacted] "+kept {
		t.Errorf("got %q", got)
	}
	if got := redactor.ForOperator(strings.Repeat("word ", 1<<16)); len(got) > 16<<10 {
		t.Errorf("got %d bytes", len(got))
	}
}

func TestPlainTextIsCheap(t *testing.T) {
	redactor := redactorFor(objectOfKind("Deployment", "x", nil))
	// Under the race detector a sync.Pool drops items at random, so the best run counts.
	least := math.Inf(1)
	for range 100 {
		least = min(least, testing.AllocsPerRun(1, func() { redactor.Text("Deployment does not have minimum availability.") }))
	}
	if least > 4 {
		t.Errorf("%v allocations", least)
	}
}

func BenchmarkText(b *testing.B) {
	large := randomBytes(1 << 20)
	for _, c := range []struct {
		name   string
		object *unstructured.Unstructured
		text   string
	}{
		{"plain", nil, "Deployment does not have minimum availability."},
		{"large Secret", secretWithData(large), "weak password"},
		{"large Secret echoed", secretWithData(large), echoes["Go"](large[:40<<10])},
		{"repetitive Secret echoed", secretHolding("x", strings.Repeat("a\n", 1<<19)), strings.Repeat("a", 100<<10)},
	} {
		b.Run(c.name, func(b *testing.B) {
			redactor := redactorFor(c.object)
			for b.Loop() {
				redactor.Text(c.text)
			}
		})
	}
}
