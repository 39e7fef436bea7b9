package listguard_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/go-cmp/cmp"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/landfall-project/landfall/internal/listguard"
)

type object = map[string]any

const clientSide = "kubectl-client-side-apply"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func parse(text string) (parsed object) {
	if err := utilyaml.Unmarshal([]byte("--- "+strings.ReplaceAll(text, "\t", " ")), &parsed); err != nil {
		panic(err)
	}
	return parsed
}

var policy = listguard.Policy()

var programs = sync.OnceValue(func() map[string]cel.Program {
	env := must(cel.NewEnv(cel.OptionalTypes(), cel.HomogeneousAggregateLiterals(),
		cel.Variable("object", cel.DynType), cel.Variable("oldObject", cel.DynType), cel.Variable("request", cel.DynType), cel.Variable("variables", cel.DynType)))
	expressions := map[string]string{"allowed": policy.Validations[0].Expression, "message": policy.Validations[0].MessageExpression}
	for _, variable := range policy.Variables {
		expressions[variable.Name] = variable.Expression
	}
	compiled := map[string]cel.Program{}
	for name, expression := range expressions {
		ast, issues := env.Compile(expression)
		compiled[name] = must(env.Program(must(ast, issues.Err())))
	}
	return compiled
})

// refusal returns the policy's message about a write, or "" if it is allowed.
func refusal(manager string, before, after object) string {
	variables := object{}
	evaluate := func(name string) ref.Val {
		result, _, err := programs()[name].Eval(object{
			"object": after, "oldObject": before, "request": object{"options": object{"fieldManager": manager}}, "variables": variables,
		})
		return must(result, err)
	}
	for _, variable := range policy.Variables {
		variables[variable.Name] = evaluate(variable.Name)
	}
	if evaluate("allowed").Value() == true {
		return ""
	}
	return evaluate("message").Value().(string)
}

func deployment(pod string, managedFields ...string) object {
	return parse(`{metadata: {managedFields: [` + strings.Join(managedFields, ",") + `]}, spec: {template: {spec: {` + pod + `}}}}`)
}

func TestWrites(t *testing.T) {
	const (
		two      = `containers: [{name: main, image: a, env: [{name: A, value: a}, {name: B, value: b}]}, {name: side, image: s}]`
		one      = `containers: [{name: main, image: a}]`
		newImage = `containers: [{name: main, image: b}]`
		noB      = `containers: [{name: main, image: a, env: [{name: A, value: a}]}, {name: side, image: s}]`
		zombie   = `containers: [{name: side}]`
	)
	entry := func(manager, operation, second string) string {
		return fmt.Sprintf(`{manager: %s, operation: %s, time: "2026-01-01T00:00:0%sZ"}`, manager, operation, second)
	}
	applied := func(manager, second string) string { return entry(manager, "Apply", second) }
	for reason, c := range map[string]struct {
		manager       string
		before, after object
		want          string
	}{
		"an image takes the rest with it":    {clientSide, deployment(two), deployment(newImage), "spec.template.spec.containers, because"},
		"apply is told its flag":             {clientSide, deployment(two), deployment(newImage), "--server-side"},
		"set image is told a pipe":           {"kubectl-set", deployment(two), deployment(newImage), "| kubectl replace -f -"},
		"a program's patch":                  {"", deployment(two), deployment(newImage), "Use server-side apply"},
		"an image is all that there is":      {"kubectl-set", deployment(one), deployment(newImage), ""},
		"a whole list may go":                {clientSide, deployment(one + `, volumes: [{name: v}]`), deployment(one), ""},
		"a whole list may come":              {clientSide, deployment(one), deployment(one + `, volumes: [{name: v}]`), ""},
		"a program's update removes":         {"operator", deployment(two), deployment(noB), ""},
		"a patch by hand can repeat a value": {"kubectl-patch", deployment(two), deployment(one), "| kubectl replace -f -"},
		"a patch by hand that only adds":     {"kubectl-patch", deployment(noB), deployment(two), ""},
		"replace means what it says":         {"kubectl-replace", deployment(two), deployment(newImage), ""},
		"empty resources are no loss": {
			"kubectl-set", deployment(`containers: [{name: main, image: a, resources: {}}]`), deployment(`containers: [{name: main, image: b}]`), "",
		},
		"an emptyDir is one": {
			clientSide, deployment(one + `, volumes: [{name: v, emptyDir: {}}]`), deployment(one + `, volumes: [{name: v, hostPath: {path: /a}}]`), "spec.template.spec.volumes",
		},
		"a null that is sent again is no repeat": {
			"helm", deployment(`containers: [{name: main, image: a, args: [a], resources: {requests: {cpu: "0"}}}]`),
			deployment(`containers: [{name: main, image: b, resources: {requests: {cpu: "0"}}}]`), "--server-side=true",
		},
		"no spec":                              {clientSide, deployment(two), parse(`{metadata: {}, spec: null}`), ""},
		"a first server-side apply":            {"helm", deployment(two), deployment(newImage, applied("helm", "1")), ""},
		"a later server-side apply":            {"helm", deployment(two, applied("helm", "1")), deployment(newImage, applied("helm", "2")), ""},
		"two applies in a second":              {"flux", deployment(two, applied("flux", "1")), deployment(newImage, applied("flux", "1")), ""},
		"someone else's apply proves nothing":  {clientSide, deployment(two), deployment(newImage, applied("kubectl", "1")), "--server-side"},
		"Helm deletes, client-side after all":  {"helm", deployment(two, applied("helm", "1")), deployment(zombie, applied("helm", "1")), "--server-side=true"},
		"an update by a manager that applies":  {"flux", deployment(two, applied("flux", "1")), deployment(newImage, applied("flux", "1"), entry("flux", "Update", "2")), "Use server-side"},
		"rollout undo":                         {"", deployment(two, entry("kubectl", "Update", "1")), deployment(newImage, entry("kubectl", "Update", "2")), ""},
		"a program's patch after an undo":      {"", deployment(two, entry("kubectl", "Update", "1")), deployment(newImage, entry("kubectl", "Update", "1")), "Use server-side"},
		"a finalizer takes the others with it": {"", parse(`{metadata: {finalizers: [a]}}`), parse(`{metadata: {finalizers: [b]}}`), "metadata.finalizers"},
		"a finalizer is removed":               {"kubectl-patch", parse(`{metadata: {finalizers: [a, b]}}`), parse(`{metadata: {finalizers: [b]}}`), ""},
		"the last finalizer is removed":        {"", parse(`{metadata: {finalizers: [a]}}`), parse(`{metadata: {finalizers: []}}`), ""},
	} {
		if got := refusal(c.manager, c.before, c.after); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: the refusal is %q, want %q", reason, got, c.want)
		}
	}
}

// TestRefusesJustWhatKCPGetsWrong patches random manifests as kubectl does.
func TestRefusesJustWhatKCPGetsWrong(t *testing.T) {
	var damaged, intact int
	for seed := range uint64(2000) {
		shape, drift := rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, 1))
		build, goType := randomDeployment, any(appsv1.Deployment{})
		if seed%4 == 0 {
			build, goType = randomService, corev1.Service{}
		}
		var picks []int
		before := parse(build(func(choices ...string) string {
			// Small manifests are the ones whose patches can be whole.
			picks = append(picks, shape.IntN(len(choices))*min(shape.IntN(3), 1)*min(shape.IntN(2), 1))
			return choices[picks[len(picks)-1]]
		}))
		rest := picks
		after := parse(build(func(choices ...string) string {
			pick := rest[0]
			if rest = rest[1:]; drift.IntN(len(picks)) < 2 {
				pick = drift.IntN(len(choices))
			}
			return choices[pick]
		}))

		schema := must(strategicpatch.NewPatchMetaFromStruct(goType))
		original := must(json.Marshal(before))
		patch := must(strategicpatch.CreateThreeWayMergePatch(original, must(json.Marshal(after)), original, schema, true))
		stored := store(parse(string(must(strategicpatch.StrategicMergePatchUsingLookupPatchMeta(original, patch, replacing{schema})))), false)
		wrong := cmp.Diff(store(after, true), store(stored, true))
		switch got := refusal(clientSide, store(before, false).(object), stored.(object)); {
		case wrong != "" && got == "":
			t.Fatalf("seed %d: this is allowed (-meant +stored):\n%s\nfrom %s\nby %s", seed, wrong, original, patch)
		case wrong == "" && got != "":
			t.Fatalf("seed %d: this loses nothing, and is refused:\n%s\nby %s", seed, original, patch)
		case wrong != "":
			damaged++
		case len(patch) > len("{}"):
			intact++
		}
	}
	if damaged < 200 || intact < 200 {
		t.Errorf("%d patches did damage and %d did not: too few to prove anything", damaged, intact)
	}
}

func randomDeployment(pick func(choices ...string) string) string {
	return `{metadata: {}, spec: {replicas: ` + pick("1", "2") + `, template: {spec: {containers: [{name: main, image: ` + pick("a", "b", "c") +
		pick(``, `, args: [a]`, `, args: [b, a]`) +
		pick(``, `, env: [{name: A, value: a}]`, `, env: [{name: A, value: b}]`, `, env: [{name: A, value: b}, {name: B}]`, `, env: [{name: B}]`) +
		pick(``, `, ports: [{containerPort: 80}]`, `, ports: [{containerPort: 81}]`, `, ports: [{containerPort: 80, name: web}]`) +
		pick(``, `, resources: {limits: {cpu: "1"}}`, `, resources: {limits: {cpu: "2"}}`, `, resources: {limits: {cpu: "2", memory: 1Gi}}`, `, resources: {limits: {memory: 1Gi}}`, `, resources: {requests: {cpu: "1"}}`) +
		`}` + pick(``, `, {name: side, image: a}`, `, {name: side, image: b}`) + `]` +
		pick(``, `, volumes: [{name: v, emptyDir: {}}]`, `, volumes: [{name: v, secret: {secretName: a}}]`,
			`, volumes: [{name: v, secret: {secretName: b, optional: true}}, {name: w, emptyDir: {}}]`) +
		pick(``, `, imagePullSecrets: [{name: a}]`, `, imagePullSecrets: [{name: b}]`, `, imagePullSecrets: [{name: a}, {name: b}]`) + `}}}}`
}

func randomService(pick func(choices ...string) string) string {
	return `{metadata: {}, spec: {type: ` + pick("ClusterIP", "NodePort") + `, ports: [{port: ` + pick("80", "81") + pick(``, `, name: a`, `, name: b`) +
		pick(``, `, targetPort: 1`, `, targetPort: 2`) + `}` + pick(``, `, {port: 53, protocol: UDP}`, `, {port: 443, name: c}`) + `]}}`
}

// replacing is kcp's schema where it does not merge: lists have keys, and no strategy.
type replacing struct{ strategicpatch.LookupPatchMeta }

func (r replacing) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	below, meta, err := r.LookupPatchMeta.LookupPatchMetadataForStruct(key)
	return replacing{below}, meta, err
}

func (r replacing) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	below, meta, err := r.LookupPatchMeta.LookupPatchMetadataForSlice(key)
	meta.SetPatchStrategies(nil)
	return replacing{below}, meta, err
}

// store prunes a patch's directives and defaults protocols and quantities, as a workspace does.
func store(value any, dropNulls bool) any {
	switch value := value.(type) {
	case object:
		stored := object{}
		for name, field := range value {
			if limits, _ := field.(object); name == "limits" || name == "requests" {
				for resource, quantity := range limits {
					if quantity == nil {
						limits[resource] = "0"
					}
				}
			}
			stored[name] = store(field, dropNulls)
		}
		maps.DeleteFunc(stored, func(name string, field any) bool { return name[0] == '$' || dropNulls && field == nil })
		if (stored["port"] != nil || stored["containerPort"] != nil) && stored["protocol"] == nil {
			stored["protocol"] = "TCP"
		}
		return stored
	case []any:
		stored := make([]any, len(value))
		for i, item := range value {
			stored[i] = store(item, dropNulls)
		}
		return stored
	default:
		return value
	}
}
