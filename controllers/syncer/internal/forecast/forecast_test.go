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

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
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
		"a scale stays":             {`{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {}}`, `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 6}}`, "spec.replicas", "6"},
		"what no cluster sees":      {fmt.Sprintf(job, "ownerReferences: [{apiVersion: v1, kind: Pod, name: a}]", ""), "", "", `metadata.ownerReferences.uid: Invalid value: "": must not be empty`},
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
	set := workloadOf("StatefulSet", "replicas: 3, volumeClaimTemplates: [{metadata: {name: data}}]", "")
	for name, c := range map[string]struct {
		next   string
		claims []string
		least  int64
		want   []string
	}{
		"a Deployment":           {workloadOf("Deployment", "replicas: 3", ""), nil, 0, []string{"3 Pod of ReplicaSet"}},
		"with an autoscaler":     {workloadOf("Deployment", "replicas: 3", ""), nil, 8, []string{"8 Pod of ReplicaSet"}},
		"stopped":                {workloadOf("Deployment", "replicas: 0", ""), nil, 8, nil},
		"a Job":                  {workloadOf("Job", "parallelism: 5, completions: 2", ""), nil, 0, []string{"2 Pod of Job"}},
		"a suspended one":        {workloadOf("Job", "suspend: true", ""), nil, 0, nil},
		"claims that it has not": {set, []string{"data-db-0", "data-db-backup-1"}, 0, []string{"2 PersistentVolumeClaim", "3 Pod of StatefulSet db-5555555555, mounts data"}},
		"no pods":                {fmt.Sprintf(service, "a", ""), nil, 0, nil},
	} {
		var got []string
		for _, made := range change(t, "", c.next).Makes(c.claims, c.least) {
			text := fmt.Sprint(made.Count, " ", made.Object.GetKind())
			for _, owner := range made.Object.GetOwnerReferences() {
				text = strings.TrimSpace(text + " of " + owner.Kind + " " + made.Object.GetLabels()["controller-revision-hash"])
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
		job     = workloadOf("Job", "parallelism: 2", "resources: {"+oneCPU+"}")
		cron    = `{apiVersion: batch/v1, kind: CronJob, metadata: {name: db}}`
		web     = func(image, unavailable string) string {
			return workloadOf("Deployment", "replicas: 2, strategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: "+unavailable+"}}", "image: "+image+", resources: {"+oneCPU+"}")
		}
	)
	for name, c := range map[string]struct {
		quota, used string
		edits       []edit
		// refused is what the quota says that each pod's dry run has requested, if it refuses those.
		refused string
		want    []string
	}{
		"one port twice":                  {"", "", []edit{port("a"), port("b")}, "", []string{"ok", "Conflict"}},
		"a refused one takes no quota":    {"hard: {services: 2}", "", []edit{port("a"), port("b"), {"", fmt.Sprintf(service, "c", "")}}, "", []string{"ok", "Conflict", "ok"}},
		"a class's storage":               {"hard: {fast.storageclass.storage.k8s.io/requests.storage: 3Gi}", "", []edit{{"", claim("2Gi")}, {"", claim("2Gi")}}, "", []string{"ok", "QuotaExceeded"}},
		"a claim grows":                   {"hard: {requests.storage: 3Gi, persistentvolumeclaims: 1}", "requests.storage: 2Gi, persistentvolumeclaims: 1", []edit{{claim("2Gi"), claim("3Gi")}}, "", []string{"ok"}},
		"replicas add up":                 {"hard: {requests.cpu: 2}", "", []edit{{"", db(3, oneCPU)}}, "", []string{"PodsRefused"}},
		"a limit stands for a request":    {"hard: {cpu: 2}", "", []edit{{"", db(3, "limits: {cpu: 1}")}}, "", []string{"PodsRefused"}},
		"a scope is not guessed at":       {"hard: {pods: 1}, scopes: [Terminating]", "", []edit{{"", db(3, "")}}, "", []string{"ok"}},
		"its own pods make room":          {"hard: {cpu: 2}", "cpu: 2", []edit{{db(2, oneCPU), db(2, oneCPU)}}, "cpu=1", []string{"ok"}},
		"but not for more":                {"hard: {cpu: 2}", "cpu: 2", []edit{{db(2, oneCPU), db(3, oneCPU)}}, "cpu=1", []string{"PodsRefused"}},
		"nor with a default":              {"hard: {cpu: 2}", "cpu: 2", []edit{{db(2, ""), db(3, "")}}, "cpu=1", []string{"PodsRefused"}},
		"a later object makes room":       {"hard: {cpu: 2}", "cpu: 2", []edit{{"", db(1, oneCPU)}, {db(2, oneCPU), db(1, oneCPU)}}, "", []string{"ok", "ok"}},
		"a new pod in the room it makes":  {"hard: {cpu: 2}", "cpu: 2", []edit{{"", db(1, "")}, {db(2, oneCPU), db(1, oneCPU)}}, "cpu=1", []string{"ok", "ok"}},
		"a new pod with a default":        {"hard: {cpu: 2}", "cpu: 2", []edit{{"", db(1, "")}}, "cpu=1", []string{"PodsRefused"}},
		"a refusal that is redacted":      {"hard: {cpu: 2}", "cpu: 2", []edit{{db(2, oneCPU), db(2, oneCPU)}}, "cpu=[redacted]", []string{"PodsRefused"}},
		"a scope that has refused":        {"hard: {cpu: 4}, scopes: [NotTerminating]", "cpu: 2", []edit{{db(2, oneCPU), db(2, "requests: {cpu: 50}")}}, "cpu=50", []string{"PodsRefused"}},
		"a CronJob grows":                 {"hard: {cpu: 4}", "", []edit{{cron, cron}}, "cpu=50", []string{"PodsRefused"}},
		"a Job that runs":                 {"hard: {cpu: 2}", "cpu: 2", []edit{{job, job}}, "cpu=1", []string{"ok"}},
		"a rollout with no room to surge": {"hard: {cpu: 2}", "cpu: 2", []edit{{web("a", "0"), web("b", "0")}}, "cpu=1", []string{"PodsRefused"}},
		"one that may stop a pod first":   {"hard: {cpu: 2}", "cpu: 2", []edit{{web("a", "1"), web("b", "1")}}, "cpu=1", []string{"ok"}},
		"one whose room another takes":    {"hard: {cpu: 3}", "cpu: 2", []edit{{web("a", "0"), web("b", "0")}, {"", db(1, oneCPU)}}, "", []string{"PodsRefused", "ok"}},
		"a quota that was lowered":        {"hard: {cpu: 1}", "cpu: 2", []edit{{db(2, oneCPU), db(2, oneCPU)}}, "cpu=1", []string{"ok"}},
	} {
		var trials []forecast.Trial
		for _, e := range c.edits {
			trial := forecast.Trial{Change: change(t, e.live, e.next)}
			if trial.Made = trial.Change.Makes(nil, 0); c.refused != "" {
				trial.Made[0].Refusal = &workload.SyncError{Refuser: "q", Message: `quota "q" is exceeded: requested: ` + c.refused + ", used: cpu=2, limited: cpu=2"}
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
			trials, needs = append(trials, forecast.Trial{Change: c, Made: c.Makes(nil, 0)}), append(needs, replicas*cpu)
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

func TestAPortThatAnotherServiceGivesUpIsNoRefusal(t *testing.T) {
	const port = "ports: [{nodePort: 30001}]"
	taken := forecast.Trial{Source: parse(t, fmt.Sprintf(service, "b", port))}
	taken.Error = &workload.SyncError{Reason: workload.ReasonConflict, Message: "spec.ports[0].nodePort: provided port is already allocated"}
	for next, isRefused := range map[string]bool{port: true, "": false} {
		holder := forecast.Trial{Change: change(t, fmt.Sprintf(service, "a", port), fmt.Sprintf(service, "a", next))}
		if got := forecast.Together([]forecast.Trial{taken, holder}, nil, nil)[0]; (got.Error != nil) != isRefused || (got.Unchecked == "") != isRefused {
			t.Errorf("beside one with %q it is %+v", next, got)
		}
	}
}
