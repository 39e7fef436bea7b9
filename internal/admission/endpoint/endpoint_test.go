package endpoint

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/listguard"
)

// deploymentOf returns one with some containers, as JSON, which kubectl has last applied with others.
func deploymentOf(t *testing.T, containers, applied string) []byte {
	t.Helper()
	const manifest = `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a, uid: u, annotations: {%s},
		managedFields: [{manager: other, operation: Update, apiVersion: apps/v1, fieldsType: FieldsV1, fieldsV1: {"f:spec": {"f:paused": {}}}}]},
		spec: {paused: true, template: {spec: {containers: [%s]}}}}`
	var annotation string
	if applied != "" {
		last, err := yaml.YAMLToJSON(fmt.Appendf(nil, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {template: {spec: {containers: [%s]}}}}`, applied))
		if err != nil {
			t.Fatal(err)
		}
		annotation = fmt.Sprintf("%s: %q", corev1.LastAppliedConfigAnnotation, last)
	}
	encoded, err := yaml.YAMLToJSON(fmt.Appendf(nil, manifest, annotation, containers))
	if err != nil {
		t.Fatal(err)
	}
	return encoded
}

func TestMerge(t *testing.T) {
	const (
		web, proxy = `{name: web, image: "web:1", env: [{name: A, value: a}, {name: B, value: b}]}`, `{name: proxy, image: proxy}`
		both       = web + "," + proxy
		newImage   = `{name: web, image: "web:2"}`
	)
	updated := strings.Replace(web, "web:1", "web:2", 1)
	for name, c := range map[string]struct {
		stored, was, applied, patched, want string
		// left is true if the object is to stay as kcp has patched it.
		left bool
	}{
		"a new image":                  {both, both, updated + "," + proxy, newImage, updated + "," + proxy, false},
		"a container goes":             {both, both, web, "{name: proxy}", web, false},
		"all else goes":                {both, both, newImage, newImage, newImage, false},
		"someone else's stays":         {both, web, updated, newImage, updated + "," + proxy, false},
		"it was never applied":         {both, "", newImage, newImage, updated + "," + proxy, false},
		"a drift is undone":            {updated + "," + proxy, both, both, `{name: web, image: "web:1"}`, both, false},
		"only the annotation edited":   {both, both, newImage, both, both, true},
		"a field that is not known":    {both, both, `{name: web, colour: red}`, "{name: web}", "{name: web}", true},
		"another patch, by that name":  {both, both, both, newImage, newImage, true},
		"an item that is only its key": {"{name: web}", "{name: web}", " ", "{name: web}", "", false},
		"diff: a new image":            {both, both, both, newImage, updated + "," + proxy, false},
		"diff: an item goes":           {both, both, both, "{name: web, env: [{name: B}]}", strings.Replace(both, ", {name: B, value: b}", "", 1), false},
		"diff: a limit goes":           {`{name: web, resources: {limits: {cpu: 1, memory: 1}}}`, web, web, `{name: web, resources: {limits: {cpu: "0"}}}`, `{name: web, resources: {limits: {memory: 1}}}`, false},
		"diff: no list is in it":       {both, web, web, both, both, true},
		"no annotation":                {both, both, "", newImage, newImage, true},
	} {
		var request call
		request.OldObject.Raw, request.Object.Raw = deploymentOf(t, c.stored, c.was), deploymentOf(t, c.patched, c.applied)
		request.DryRun = new(strings.HasPrefix(name, "diff:"))
		var endpoint Endpoint
		endpoint.replacesLists.Store(true)
		response := endpoint.merge(t.Context(), request)
		operations, _ := json.Marshal(response.Patches) //nolint:errchkjson // They were decoded from JSON.
		encoded := request.Object.Raw
		if patch, err := jsonpatch.DecodePatch(operations); err == nil {
			if encoded, err = patch.Apply(encoded); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
		var got, want unstructured.Unstructured
		if err := errors.Join(got.UnmarshalJSON(encoded), want.UnmarshalJSON(deploymentOf(t, c.want, c.applied))); err != nil {
			t.Fatal(err)
		}
		var managers []string
		for _, entry := range got.GetManagedFields() {
			managers = append(managers, entry.Manager)
		}
		wantManagers := []string{"other", admission.ClientSideApply, listguard.MergedBy}
		if c.left {
			wantManagers = wantManagers[:1]
		} else if *request.DryRun && strings.HasSuffix(name, "goes") { // kubectl has set no field, not even its annotation.
			wantManagers = slices.Delete(wantManagers, 1, 2)
		}
		got.SetManagedFields(nil)
		want.SetManagedFields(nil)
		if diff := cmp.Diff(want, got) + cmp.Diff(wantManagers, managers); diff != "" || !response.Allowed {
			t.Errorf("%s: allowed: %v\n%s", name, response.Allowed, diff)
		}
	}
}

func TestResponseTo(t *testing.T) {
	reply := func(target string, result check.Result) check.Reply {
		return check.Reply{Target: target, Answer: check.Answer{Objects: []check.Result{result}}}
	}
	invalid := check.Result{Error: &workload.SyncError{Reason: workload.ReasonInvalid, Actor: workload.ActorUser, Message: "spec: bad"}}
	for name, c := range map[string]struct {
		replies []check.Reply
		err     error
		want    []string
	}{
		"taken":        {[]check.Reply{reply("east", check.Result{Warnings: []string{"old"}})}, nil, []string{"", "on east: old"}},
		"pods refused": {[]check.Reply{reply("east", check.Result{Health: &workload.Health{Message: "a pod is refused"}})}, nil, []string{"", "on east, a pod is refused"}},
		"one of two refuses": {[]check.Reply{{Target: "east", Err: check.ErrSilent}, reply("west", invalid)}, nil,
			[]string{"west would refuse it, and you must act: Invalid: spec: bad", "east has not checked this dry run: " + check.ErrSilent.Error()}},
		"kcp's words": {nil, errors.New("https://10.0.0.1: the user hub-abc is forbidden"), []string{"", "no cluster has checked this dry run: the hub cannot reach this workspace"}},
	} {
		response := responseTo(c.replies, c.err)
		if diff := cmp.Diff(c.want, append([]string{response.Result.Message}, response.Warnings...)); diff != "" || response.Allowed != (c.want[0] == "") {
			t.Errorf("%s: allowed: %v\n%s", name, response.Allowed, diff)
		}
	}
}

func TestGateKeepsWorkspacesApart(t *testing.T) {
	var gate checkGate
	now, busy, other := time.Now(), copies.Origin{Workspace: "a"}, copies.Origin{Workspace: "b"}
	for range checksPerWorkspace {
		if err := gate.enter(busy, now); err != nil {
			t.Fatal(err)
		}
	}
	got := []error{gate.enter(busy, now), gate.enter(other, now)}
	gate.leave(busy, false, now)
	gate.leave(other, true, now)
	got = append(got, gate.enter(busy, now), gate.enter(other, now), gate.enter(copies.Origin{Workspace: "b", Namespace: "fine"}, now), gate.enter(other, now.Add(silenceKept)))
	if diff := cmp.Diff([]error{errBusy, nil, nil, check.ErrSilent, nil, nil}, got, cmp.Comparer(errors.Is)); diff != "" {
		t.Error(diff)
	}
}
