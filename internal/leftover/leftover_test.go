package leftover_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/landfall-project/landfall/internal/leftover"
)

const (
	deployment = "apiVersion: apps/v1, kind: Deployment"
	service    = "apiVersion: v1, kind: Service"
	claim      = "apiVersion: v1, kind: PersistentVolumeClaim"
	secret     = "apiVersion: v1, kind: Secret"
	widget     = "apiVersion: example.com/v1, kind: Widget"

	// stamp is in the managed fields of the syncer, and of whoever has restored a copy.
	stamp = `f:metadata: {f:annotations: {f:workload.kcp.io/source-uid: {}}}`
)

func parse(t *testing.T, fields ...string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	text := strings.NewReplacer("\t", " ", ", ,", ",").Replace("--- {" + strings.Join(fields, ", ") + "}")
	if err := utilyaml.Unmarshal([]byte(text), &object.Object); err != nil {
		t.Fatal(err)
	}
	return object
}

// managed gives an object's managed fields. Either manager can be left out.
func managed(t *testing.T, object *unstructured.Unstructured, applied, other string) *unstructured.Unstructured {
	t.Helper()
	var entries []any
	for manager, fields := range map[string]string{"manager: landfall, operation: Apply": applied, "manager: other, operation: Update": other} {
		if fields != "" {
			entries = append(entries, parse(t, manager, "fieldsType: FieldsV1, fieldsV1: {"+fields+"}").Object)
		}
	}
	if err := unstructured.SetNestedSlice(object.Object, entries, "metadata", "managedFields"); err != nil {
		t.Fatal(err)
	}
	return object
}

func TestMend(t *testing.T) {
	const item = `'k:{"name":"a"}'`
	for reason, c := range map[string]struct {
		kind, live, applied, other, desired, fresh string
		// wantDesired is empty if it does not change. wantDifferences are those of the copy as it is.
		wantDesired, wantStale, wantDifferences string
	}{
		"a default that still holds is left alone": {
			kind: deployment, live: `spec: {a: 1, limit: 10}`, applied: `f:spec: {f:a: {}}`, desired: `spec: {a: 2}`, fresh: `spec: {a: 2, limit: 10}`,
		},
		"a default that has lost its reason goes": {
			kind: deployment, live: `spec: {name: a, alias: a}`, applied: `f:spec: {f:name: {}}`, desired: `spec: {}`, fresh: `spec: {}`,
			wantStale: ".spec.alias", wantDifferences: "spec.alias spec.name",
		},
		"a default that would be another is applied": {
			kind: deployment, live: `spec: {c: [{name: a, pull: Always}]}`, applied: `f:spec: {f:c: {` + item + `: {f:name: {}}}}`,
			desired: `spec: {c: [{name: a}]}`, fresh: `spec: {c: [{name: a, pull: Never}]}`,
			wantDesired: `spec: {c: [{name: a, pull: Never}]}`, wantDifferences: `spec.c[name="a"].pull`,
		},
		"what a webhook added on creation stays": {
			kind: deployment, live: `spec: {c: [{name: a}, {name: proxy}]}`, applied: `f:spec: {f:c: {` + item + `: {f:name: {}}}}`,
			desired: `spec: {c: [{name: a}]}`, fresh: `spec: {c: [{name: a}, {name: proxy}]}`,
		},
		"what a webhook would no longer add goes": {
			kind: deployment, live: `spec: {c: [{name: a}, {name: proxy}]}`, applied: `f:spec: {f:c: {` + item + `: {f:name: {}}}}`,
			desired: `spec: {c: [{name: a}]}`, fresh: `spec: {c: [{name: a}]}`,
			wantStale: `.spec.c[name="proxy"]`, wantDifferences: `spec.c[name="proxy"]`,
		},
		"what a webhook adds only on creation is reported": {
			kind: deployment, live: `spec: {a: 1}`, applied: `f:spec: {f:a: {}}`, desired: `spec: {a: 1}`, fresh: `spec: {a: 1, added: x}`,
			wantDifferences: "spec.added",
		},
		"a webhook's note of the time is no difference": {
			kind: deployment, live: `spec: {metadata: {notes: {a: b, at: "1"}}}`, applied: `f:spec: {f:metadata: {f:notes: {f:a: {}}}}`,
			desired: `spec: {metadata: {notes: {a: b}}}`, fresh: `spec: {metadata: {notes: {a: b, at: "2"}}}`,
		},
		"an atomic list is the apply's to replace": {
			kind: deployment, live: `spec: {c: [{name: a, x: 1}]}`, applied: `f:spec: {f:c: {}}`, desired: `spec: {c: [{name: a}]}`, fresh: `spec: {c: [{name: a}]}`,
		},
		"a shared key goes, and someone else's stays": {
			kind: secret, live: `data: {shared: a, theirs: b}`, applied: `f:data: {f:shared: {}}`, other: `f:data: {.: {}, f:shared: {}, f:theirs: {}}`,
			fresh: `type: null`, desired: `type: null`, wantStale: ".data.shared", wantDifferences: "data.shared",
		},
		"an item goes with what someone else put in it": {
			kind: deployment, live: `spec: {c: [{name: a, x: 1}]}`, applied: `f:spec: {f:c: {` + item + `: {f:name: {}}}}`, other: `f:spec: {f:c: {` + item + `: {f:x: {}}}}`,
			desired: `spec: {c: []}`, fresh: `spec: {}`, wantStale: `.spec.c[name="a"]`, wantDifferences: `spec.c[name="a"]`,
		},
		"whoever has restored a copy owns nothing of its own": {
			kind: secret, live: `data: {kept: a, old: b}`, other: stamp + `, f:data: {f:kept: {}, f:old: {}}`,
			desired: `data: {kept: a}`, fresh: `data: {kept: a}`, wantStale: ".data.old", wantDifferences: "data.old",
		},
		"a restored claim keeps its volume": {
			kind: claim, live: `metadata: {annotations: {pv.kubernetes.io/bind-completed: "yes"}}, spec: {volumeName: v}`, other: stamp + `, f:spec: {f:volumeName: {}}`,
			desired: `metadata: {annotations: {}}, spec: {}`, fresh: `spec: {}`,
		},
		"a claim keeps the class that was the default": {
			kind: claim, live: `spec: {size: 1, class: old}`, applied: `f:spec: {f:size: {}}`, desired: `spec: {size: 2}`, fresh: `spec: {size: 2, class: new}`,
			wantDifferences: "spec.class",
		},
		"a claim's alias goes with the tenant's field, for the cluster to refuse": {
			kind: claim, live: `spec: {source: a, alias: a}`, applied: `f:spec: {f:source: {}}`, desired: `spec: {}`, fresh: `spec: {}`,
			wantStale: ".spec.alias", wantDifferences: "spec.alias spec.source",
		},
		"a custom kind keeps what its webhook filled in, and loses what is shared": {
			kind: widget, live: `spec: {version: 14, shared: a}`, applied: `f:spec: {f:shared: {}}`, other: `f:spec: {f:shared: {}}`,
			desired: `spec: {}`, fresh: `spec: {version: 17}`, wantStale: ".spec.shared", wantDifferences: "spec.shared spec.version",
		},
		"a Service keeps its address": {
			kind: service, live: `spec: {clusterIP: 192.0.2.1}`, applied: `f:spec: {}`, desired: `spec: {}`, fresh: `spec: {clusterIP: 192.0.2.2}`,
		},
		"with no dry run, known defaults are made again, and what admission may have set stays": {
			kind: deployment, live: `spec: {a: 1, serviceAccount: a, nodeSelector: {a: b}}`, applied: `f:spec: {f:a: {}}`, desired: `spec: {a: 2}`,
			wantStale: ".spec.serviceAccount",
		},
		"a removed field gets what a create would give it": {
			kind: deployment, live: `spec: {class: mine}`, applied: `f:spec: {f:class: {}}`, desired: `spec: {}`, fresh: `spec: {class: standard}`,
			wantDesired: `spec: {class: standard}`, wantDifferences: "spec.class",
		},
		"with no dry run, a Service still loses its second family": {
			kind: service, live: `spec: {clusterIP: 192.0.2.1, ipFamilyPolicy: PreferDualStack}`, applied: `f:spec: {f:ipFamilyPolicy: {}}`,
			desired: `spec: {}`, wantDesired: `spec: {ipFamilyPolicy: SingleStack}`,
		},
		"with no dry run, a claim is left alone": {
			kind: claim, live: `spec: {size: 1, class: old}`, applied: `f:spec: {f:size: {}}`, desired: `spec: {size: 2}`,
		},
	} {
		t.Run(reason, func(t *testing.T) {
			edit := leftover.Edit{Live: managed(t, parse(t, c.kind, c.live), c.applied, c.other), Desired: parse(t, c.kind, c.desired)}
			if !edit.Any() && c.wantDesired+c.wantStale != "" {
				t.Error("it would not be looked at")
			}
			var fresh *unstructured.Unstructured
			if c.fresh != "" {
				fresh = parse(t, c.kind, c.fresh)
				if got := strings.Join(edit.Differences(fresh), " "); got != c.wantDifferences {
					t.Errorf("the differences are %q, want %q", got, c.wantDifferences)
				}
			}
			if got := edit.Mend(fresh).String(); got != c.wantStale {
				t.Errorf("the stale fields are %q, want %q", got, c.wantStale)
			}
			if c.wantDesired == "" {
				c.wantDesired = c.desired
			}
			if diff := cmp.Diff(parse(t, c.kind, c.wantDesired), edit.Desired); diff != "" {
				t.Errorf("what is applied (-want +got):\n%s", diff)
			}
		})
	}
}

func TestAdoptLeavesTheSyncerAlone(t *testing.T) {
	for _, applied := range []string{`f:data: {f:old: {}}`, ""} {
		live := managed(t, parse(t, secret), applied, `f:data: {f:old: {}, f:theirs: {}}`)
		entries, err := leftover.Adopt(live, fieldpath.NewSet(fieldpath.MakePathOrDie("data", "old")))
		if err != nil {
			t.Fatal(err)
		}
		got := map[string]string{}
		for _, entry := range entries {
			got[fmt.Sprint(entry.Manager, " ", entry.Operation)] = string(entry.FieldsV1.GetRawBytes())
		}
		want := map[string]string{"landfall Apply": `{"f:data":{"f:old":{}}}`, "other Update": `{"f:data":{"f:theirs":{}}}`}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Error(diff)
		}
	}
}

func TestYieldLeavesTheOperatorsFields(t *testing.T) {
	const account, live = "apiVersion: v1, kind: ServiceAccount", `metadata: {labels: {team: ops}}, same: 1, other: 1`
	for reason, c := range map[string]struct{ applied, others, want, wantContested string }{
		"no manager is known": {want: `metadata: {labels: {}}, free: 2`, wantContested: "metadata.labels.team other"},
		"the syncer has applied one": {
			applied: `f:other: {}`, others: `f:same: {}, f:metadata: {f:labels: {f:team: {}}}`,
			want: `metadata: {labels: {}}, other: 2, free: 2`, wantContested: "metadata.labels.team",
		},
	} {
		edit := leftover.Edit{
			Live:    managed(t, parse(t, account, live), c.applied, c.others),
			Desired: parse(t, account, `metadata: {labels: {team: shop}}, same: 1, other: 2, free: 2`),
		}
		if diff := cmp.Diff(c.wantContested, strings.Join(edit.Yield(), " ")) + cmp.Diff(parse(t, account, c.want), edit.Desired); diff != "" {
			t.Errorf("%s: %s", reason, diff)
		}
	}
}

func TestPossible(t *testing.T) {
	const content, applied = `metadata: {labels: {a: b}, annotations: {a: b}}, data: {a: b%s}`, `f:metadata: {f:labels: {f:a: {}}, f:annotations: {f:a: {}}}, f:data: {f:a: {}}`
	for reason, c := range map[string]struct {
		more, other string
		want        bool
	}{
		"as applied":          {"", "", false},
		"added by a webhook":  {", c: d", "", true},
		"shared with another": {"", `f:data: {f:a: {}}`, true},
	} {
		if got := leftover.Possible(managed(t, parse(t, secret, fmt.Sprintf(content, c.more)), applied, c.other)); got != c.want {
			t.Errorf("%s: got %t", reason, got)
		}
	}
}

func TestProbeStandsInForTheCopy(t *testing.T) {
	for _, name := range []string{"a", "web.example", strings.Repeat("a", 63)} {
		edit := leftover.Edit{
			Live:    parse(t, service, "metadata: {uid: live-uid, name: "+name+"}"),
			Desired: parse(t, service, "metadata: {name: "+name+"}, spec: {clusterIP: 192.0.2.1, ports: [{port: 80, nodePort: 30000}]}"),
		}
		probe := leftover.Probe(edit.Desired, edit.Live.GetUID())
		if got := probe.GetName(); got == name || got[0] != name[0] || len(got) > max(len(name), 16) {
			t.Errorf("the probe of %s is named %s", name, got)
		}
		if got := fmt.Sprint(probe.Object["spec"]); got != "map[ports:[map[port:80]]]" {
			t.Errorf("the probe asks for what the copy holds: %s", got)
		}
		probe.SetUID("probe-uid")
		probe.SetLabels(map[string]string{"name": probe.GetName(), "uid": "probe-uid"})
		fresh, err := edit.Fresh(probe)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(map[string]string{"name": name, "uid": "live-uid"}, fresh.GetLabels()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestResult(t *testing.T) {
	const a, b, c = `'k:{"name":"a"}': {f:name: {}}`, `'k:{"name":"b"}': {f:name: {}}`, `'k:{"name":"c"}': {f:name: {}}`
	for reason, c := range map[string]struct{ live, applied, other, desired, stale, want string }{
		"what is stale goes, and other defaults stay": {
			`{type: Rolling, rolling: {max: 1}, limit: 10}`, `f:limit: {}`, "", `{type: Recreate}`, "rolling", `{type: Recreate}`,
		},
		"what others own stays": {
			`{a: 1, theirs: 2, shared: 3, default: 4}`, `f:a: {}, f:shared: {}`, `f:theirs: {}, f:shared: {}`, `{a: 5}`, "", `{a: 5, theirs: 2, shared: 3, default: 4}`,
		},
		"an atomic map is replaced": {`{selector: {a: b}}`, `f:selector: {}`, "", `{selector: {c: d}}`, "", `{selector: {c: d}}`},
		"so is an atomic list":      {`{args: [a, b]}`, `f:args: {}`, "", `{args: [c]}`, "", `{args: [c]}`},
		"items merge, in the new order": {
			`{l: [{name: a, pull: Always}, {name: b}, {name: c}]}`, `f:l: {` + a + `, ` + b + `}`, `f:l: {` + c + `}`,
			`{l: [{name: d}, {name: a}]}`, "", `{l: [{name: d}, {name: a, pull: Always}, {name: c}]}`,
		},
	} {
		if c.other != "" {
			c.other = "f:spec: {" + c.other + "}"
		}
		edit := leftover.Edit{
			Live:    managed(t, parse(t, deployment, "metadata: {name: web}, status: {a: 1}, spec: "+c.live), "f:spec: {"+c.applied+"}", c.other),
			Desired: parse(t, deployment, "metadata: {labels: {a: b}}, spec: "+c.desired),
		}
		got := edit.Result(fieldpath.NewSet(fieldpath.MakePathOrDie("spec", c.stale)))
		got.SetManagedFields(nil)
		if diff := cmp.Diff(parse(t, deployment, "metadata: {name: web, labels: {a: b}}, status: {a: 1}, spec: "+c.want), got); diff != "" {
			t.Errorf("%s: %s", reason, diff)
		}
	}
}
