package forecast_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/landfall-project/landfall/controllers/syncer/internal/forecast"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/placement"
)

// parse returns nil for no text.
func parse(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	if text == "" {
		return nil
	}
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		t.Fatal(err)
	}
	return object
}

func kindOf(object *unstructured.Unstructured) provider.Kind {
	kind := object.GroupVersionKind()
	return provider.Kind{Group: kind.Group, Version: kind.Version, Kind: kind.Kind, Resource: strings.ToLower(kind.Kind) + "s"}
}

// change is one that the cluster has taken as it is. live is empty for a new object.
func change(t *testing.T, live, next string) *forecast.Change {
	t.Helper()
	applied := parse(t, next)
	return &forecast.Change{Kind: kindOf(applied), IsNew: live == "", Live: parse(t, live), Desired: applied, Applied: applied}
}

func TestSource(t *testing.T) {
	const (
		secret = `{apiVersion: v1, kind: Secret, metadata: {name: a}, %s}`
		job    = `{apiVersion: batch/v1, kind: Job, metadata: {name: a, %s}, spec: {template: {spec: {containers: [{name: a, %s}]}}}}`
	)
	stored := fmt.Sprintf(job, "uid: u, generation: 4", "image: a, ports: [{containerPort: 80, protocol: TCP}]")
	for name, c := range map[string]struct {
		manifest, stored, field, want string
	}{
		"stringData wins":           {fmt.Sprintf(secret, "data: {a: YQ==, b: Yg==}, stringData: {a: z}"), "", "data", "map[a:eg== b:Yg==]"},
		"a number is not quoted":    {fmt.Sprintf(secret, "stringData: {pin: 12345678}"), "", "", "stringData[pin]: must be a string: put it in quotes"},
		"nor is plain text in data": {fmt.Sprintf(secret, "data: {a: hunter-2}"), "", "", "data[a]: must be in base64, or else in stringData"},
		"nor a text for the map":    {fmt.Sprintf(secret, "stringData: a=hunter2"), "", "", "stringData: must be a map of strings"},
		"a label that is a number":  {fmt.Sprintf(job, "labels: {version: 1}", ""), "", "", "cannot unmarshal number into metadata.labels of type string"},
		"misspelt metadata":         {fmt.Sprintf(job, "lables: {}", ""), "", "", `unknown field "metadata.lables"`},
		"a default is no edit":      {fmt.Sprintf(job, "labels: {a: b}", "image: a, ports: [{containerPort: 80}]"), stored, "metadata.generation", "4"},
		"a removal is one":          {fmt.Sprintf(job, "", "image: a"), stored, "metadata.generation", "5"},
		"an exported UID is not":    {fmt.Sprintf(job, "uid: other", "image: a"), stored, "metadata.uid", "u"},
		"a missing spec":            {`{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}`, "", "spec", "map[replicas:1]"},
	} {
		manifest, before := parse(t, c.manifest), parse(t, c.stored)
		source, err := forecast.Source(kindOf(manifest), manifest, before)
		got := fmt.Sprint(err)
		if err == nil {
			value, _, _ := unstructured.NestedFieldNoCopy(source.Object, strings.Split(c.field, ".")...)
			got = fmt.Sprint(value)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if err == nil && before != nil && placement.RevisionOf(source) == placement.RevisionOf(before) {
			t.Errorf("%s: it has the stored revision, and so would not be tried", name)
		}
	}
}

const service = `{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {%s}}`

func TestUntested(t *testing.T) {
	for name, c := range map[string]struct{ live, next, want string }{
		"a usual port":       {"", "ports: [{nodePort: 30000}]", ""},
		"a low one":          {"", "ports: [{port: 1}, {nodePort: 80}]", "spec.ports[1].nodePort"},
		"one that it has":    {"ports: [{nodePort: 80}]", "ports: [{nodePort: 80}]", ""},
		"an address":         {"", "clusterIP: 10.0.0.9", "spec.clusterIP"},
		"its own address":    {"clusterIPs: [10.0.0.9]", "clusterIP: 10.0.0.9", ""},
		"none":               {"", "clusterIP: None", ""},
		"too much for store": {"", "externalName: " + strings.Repeat("x", 1500<<10), "a dry run does not show whether the cluster can store an object of this size"},
	} {
		if c.live != "" {
			c.live = fmt.Sprintf(service, "a", c.live)
		}
		got, _, _ := strings.Cut(change(t, c.live, fmt.Sprintf(service, "a", c.next)).Untested(), ":")
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// workloadOf takes more of the spec, and of the container.
func workloadOf(kind, spec, container string) string {
	group := map[bool]string{true: "batch", false: "apps"}[kind == "Job"]
	return fmt.Sprintf(`{apiVersion: %s/v1, kind: %s, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}},
		template: {metadata: {labels: {app: db}}, spec: {containers: [{name: a, %s}]}}, %s}}`, group, kind, container, spec)
}

func TestMakes(t *testing.T) {
	const rolling = "strategy: {rollingUpdate: {maxSurge: 25%, maxUnavailable: 25%}}, replicas: "
	deployment := func(replicas, image string) string {
		return workloadOf("Deployment", rolling+replicas, "image: "+image)
	}
	set := workloadOf("StatefulSet", "replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]", "")
	for name, c := range map[string]struct {
		live, next string
		claims     []string
		want       []string
	}{
		"new":                    {"", deployment("3", "a"), nil, []string{"3 Pod of ReplicaSet, needs room"}},
		"stopped":                {"", deployment("0", "a"), nil, nil},
		"unchanged":              {deployment("3", "a"), deployment("3", "a"), nil, []string{"3 Pod of ReplicaSet, replaces app=db"}},
		"must surge":             {deployment("3", "a"), deployment("3", "b"), nil, []string{"3 Pod of ReplicaSet, replaces app=db, needs room"}},
		"may stop one first":     {deployment("4", "a"), deployment("4", "b"), nil, []string{"4 Pod of ReplicaSet, replaces app=db"}},
		"a Job":                  {"", workloadOf("Job", "parallelism: 5, completions: 2", ""), nil, []string{"2 Pod of Job, needs room"}},
		"a suspended one":        {"", workloadOf("Job", "suspend: true", ""), nil, nil},
		"one that runs":          {workloadOf("Job", "", ""), workloadOf("Job", "", ""), nil, []string{"0 Pod of Job"}},
		"claims that it has not": {set, set, []string{"data-db-0", "data-db-backup-1"}, []string{"2 PersistentVolumeClaim, needs room", "3 Pod of StatefulSet, replaces app=db, mounts data"}},
		"no pods":                {"", fmt.Sprintf(service, "a", ""), nil, nil},
	} {
		var got []string
		for _, made := range change(t, c.live, c.next).Makes(c.claims) {
			text := fmt.Sprint(made.Count, " ", made.Object.GetKind())
			for _, owner := range made.Object.GetOwnerReferences() {
				text += " of " + owner.Kind
			}
			if made.Replaces != nil {
				text += ", replaces " + made.Replaces.String()
			}
			if made.NeedsRoom {
				text += ", needs room"
			}
			volumes, _, _ := unstructured.NestedSlice(made.Object.Object, "spec", "volumes")
			for _, volume := range volumes {
				text += fmt.Sprint(", mounts ", volume.(map[string]any)["name"])
			}
			got = append(got, text)
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func quotaOf(t *testing.T, spec, used string) []corev1.ResourceQuota {
	t.Helper()
	var quota corev1.ResourceQuota
	if err := yaml.UnmarshalStrict(fmt.Appendf(nil, `{metadata: {name: q}, spec: {%s}, status: {used: {%s}}}`, spec, used), &quota); err != nil {
		t.Fatal(err)
	}
	return []corev1.ResourceQuota{quota}
}

func wordFor(result check.Result) string {
	switch {
	case result.Error != nil:
		return string(result.Error.Reason)
	case result.Health != nil:
		return string(result.Health.Reason)
	}
	return "ok"
}

func TestTogether(t *testing.T) {
	type edit struct{ live, next string }
	var (
		port = func(name string) edit {
			return edit{"", fmt.Sprintf(service, name, "type: NodePort, ports: [{nodePort: 30001}]")}
		}
		claim = func(size string) string {
			return `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: a}, spec: {storageClassName: fast, resources: {requests: {storage: ` + size + `}}}}`
		}
		db = func(replicas int, resources string) string {
			return workloadOf("StatefulSet", fmt.Sprint("replicas: ", replicas), "resources: {"+resources+"}")
		}
		pod     = *parse(t, `{apiVersion: v1, kind: Pod, metadata: {labels: {app: db}}, spec: {containers: [{resources: {requests: {cpu: 1}}}]}}`)
		running = []unstructured.Unstructured{pod, pod}
		oneCPU  = "requests: {cpu: 1}"
	)
	for name, c := range map[string]struct {
		quota, used string
		edits       []edit
		// displaces is true if the quota has refused each pod's dry run.
		displaces bool
		want      []string
	}{
		"one port twice":               {"", "", []edit{port("a"), port("b")}, false, []string{"ok", "Conflict"}},
		"a refused one takes no quota": {"hard: {services: 2}", "", []edit{port("a"), port("b"), {"", fmt.Sprintf(service, "c", "")}}, false, []string{"ok", "Conflict", "ok"}},
		"a class's storage":            {"hard: {fast.storageclass.storage.k8s.io/requests.storage: 3Gi}", "", []edit{{"", claim("2Gi")}, {"", claim("2Gi")}}, false, []string{"ok", "QuotaExceeded"}},
		"a claim grows":                {"hard: {requests.storage: 3Gi, persistentvolumeclaims: 1}", "requests.storage: 2Gi, persistentvolumeclaims: 1", []edit{{claim("2Gi"), claim("3Gi")}}, false, []string{"ok"}},
		"replicas add up":              {"hard: {requests.cpu: 2}", "", []edit{{"", db(3, oneCPU)}}, false, []string{"PodsRefused"}},
		"a limit stands for a request": {"hard: {cpu: 2}", "", []edit{{"", db(3, "limits: {cpu: 1}")}}, false, []string{"PodsRefused"}},
		"a scope is not guessed at":    {"hard: {pods: 1}, scopes: [Terminating]", "", []edit{{"", db(3, "")}}, false, []string{"ok"}},
		"its own pods make room":       {"hard: {cpu: 2}", "cpu: 2", []edit{{db(2, oneCPU), db(2, oneCPU)}}, true, []string{"ok"}},
		"but not for more":             {"hard: {cpu: 2}", "cpu: 2", []edit{{db(2, oneCPU), db(3, oneCPU)}}, true, []string{"PodsRefused"}},
		"nor with a default":           {"hard: {cpu: 2}", "cpu: 2", []edit{{db(2, ""), db(3, "")}}, true, []string{"PodsRefused"}},
		"a later object makes room":    {"hard: {cpu: 2}", "cpu: 2", []edit{{"", db(1, oneCPU)}, {db(2, oneCPU), db(1, oneCPU)}}, false, []string{"ok", "ok"}},
		"a quota that was lowered":     {"hard: {cpu: 1}", "cpu: 2", []edit{{db(2, oneCPU), db(2, oneCPU)}}, true, []string{"ok"}},
	} {
		var trials []forecast.Trial
		for _, e := range c.edits {
			trial := forecast.Trial{Change: change(t, e.live, e.next)}
			if c.displaces {
				trial.Displacing = trial.Change.Makes(nil)
			} else {
				trial.Admitted = trial.Change.Makes(nil)
			}
			trials = append(trials, trial)
		}
		var got []string
		for _, result := range forecast.Together(trials, quotaOf(t, c.quota, c.used), running) {
			got = append(got, wordFor(result))
		}
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

// What is accepted must fit, and nothing is refused while all would.
func TestTogetherKeepsToAQuota(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		limit, used := random.IntN(40), random.IntN(10)
		var (
			trials []forecast.Trial
			needs  []int
		)
		for range 1 + random.IntN(5) {
			replicas, cpu := 1+random.IntN(3), 1+random.IntN(4)
			c := change(t, "", workloadOf("Deployment", fmt.Sprint("replicas: ", replicas), fmt.Sprintf("resources: {requests: {cpu: %dm}}", cpu)))
			trials, needs = append(trials, forecast.Trial{Change: c, Admitted: c.Makes(nil)}), append(needs, replicas*cpu)
		}
		for i, result := range forecast.Together(trials, quotaOf(t, fmt.Sprintf("hard: {cpu: %dm}", limit), fmt.Sprintf("cpu: %dm", used)), nil) {
			fits := used+needs[i] <= limit
			if fits != (result.Health == nil) {
				t.Fatalf("seed %d: %dm beside %dm of %dm gives %s", seed, needs[i], used, limit, wordFor(result))
			}
			if fits {
				used += needs[i]
			}
		}
	}
}
