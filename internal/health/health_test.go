package health_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/health"
)

func decode[T any](t *testing.T, text string) (decoded T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(text), &decoded); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return decoded
}

func parse(t *testing.T, manifest string) *unstructured.Unstructured {
	t.Helper()
	return &unstructured.Unstructured{Object: decode[map[string]any](t, manifest)}
}

// describe gives a Report as "Status/Reason: message; warning: text; {what is on the cluster}", less what is empty.
func describe(r health.Report) string {
	text := strings.TrimSuffix(fmt.Sprintf("%s/%s", r.Health.Status, r.Health.Reason), "/")
	if r.Health.Message != "" {
		text += ": " + r.Health.Message
	}
	if r.Warning != "" {
		text += "; warning: " + r.Warning
	}
	if on := r.OnCluster; on != nil {
		text += strings.ReplaceAll(fmt.Sprintf("; %v%s%v%v%s", on.NodePorts, on.StorageClassName, on.Runs, on.Claims, on.OutdatedPod), "[]", "")
	}
	return text
}

func TestWhatACopyTellsByItself(t *testing.T) {
	const (
		deployment = `{apiVersion: apps/v1, kind: Deployment, metadata: {generation: 2}, spec: {replicas: 1}, status: `
		paused     = `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1, paused: true, progressDeadlineSeconds: 600}, status: {replicas: 1, `
		job        = `{apiVersion: batch/v1, kind: Job, status: {startTime: "2026-01-01T10:00:00Z", `
		onDelete   = `{apiVersion: apps/v1, kind: StatefulSet, spec: {replicas: 2, updateStrategy: {type: OnDelete}}, status: {replicas: 2, `
		claim      = `{apiVersion: v1, kind: PersistentVolumeClaim, spec: {storageClassName: fast, resources: {requests: {storage: 2Gi}}}, status: `
		balancer   = `{apiVersion: v1, kind: Service, spec: {type: LoadBalancer, clusterIP: 10.0.0.1, ports: [{port: 80, protocol: TCP, nodePort: 30080}]}, status: `
		ingress    = `{apiVersion: networking.k8s.io/v1, kind: Ingress, status: `
		autoscaler = `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, status: {conditions: [`
		able       = autoscaler + `{type: AbleToScale, status: "True"}, `
		widget     = `{apiVersion: example.com/v1, kind: Widget, metadata: {generation: 2}, status: {conditions: [{type: Ready, status: "True", `
		address    = `{loadBalancer: {ingress: [{ip: 192.0.2.1}]}}}`
		refusal    = `conditions: [{type: ReplicaFailure, status: "True", message: 'pods "web-x7k2p" is forbidden: exceeded quota: q'}]}}`
		starting   = "InProgress: its pods are not all ready"
	)
	for name, c := range map[string]struct{ manifest, want string }{
		"no status":   {`{apiVersion: v1, kind: ConfigMap}`, "Current"},
		"terminating": {`{apiVersion: apps/v1, kind: Deployment, metadata: {deletionTimestamp: "2026-01-01T10:00:00Z"}}`, "Terminating: Resource scheduled for deletion"},
		"unreadable":  {`{apiVersion: example.com/v1, kind: Widget, status: {conditions: fine}}`, "Unknown: its status cannot be read"},
		"running": {deployment + `{observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1,
			conditions: [{type: Available, status: "True"}]}}`, "Current"},
		"starting":                         {deployment + `{observedGeneration: 2, replicas: 1}}`, starting},
		"pods refused":                     {deployment + `{observedGeneration: 2, ` + refusal, "InProgress/PodsRefused: a pod is refused: exceeded quota: q"},
		"refusal of the generation before": {deployment + `{observedGeneration: 1, ` + refusal, starting},
		"paused":                           {paused + `updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1}}`, "Current/Suspended: its rollouts are paused"},
		"paused, and edited":               {paused + `readyReplicas: 1, availableReplicas: 1}}`, "InProgress: its rollout is paused before its end"},
		"paused, and down":                 {paused + `updatedReplicas: 1}}`, starting},
		"Job with no pod":                  {job + `}}`, starting},
		"Job between its pods":             {job + `succeeded: 1}}`, "Current"},
		"Job with a ready pod":             {job + `ready: 1}}`, "Current"},
		"Job suspended":                    {`{apiVersion: batch/v1, kind: Job, spec: {suspend: true}}`, "InProgress: it is suspended"},
		"Job complete":                     {job + `conditions: [{type: Complete, status: "True"}]}}`, "Current/Finished"},
		"Job failed":                       {job + `conditions: [{type: Failed, status: "True", message: too late}]}}`, "Failed/Finished: too late"},
		"CronJob suspended":                {`{apiVersion: batch/v1, kind: CronJob, spec: {suspend: true}}`, "Current/Suspended: it is suspended"},
		"OnDelete with too few pods":       {onDelete + `updatedReplicas: 2, readyReplicas: 1}}`, starting},
		"OnDelete with an old pod":         {onDelete + `updatedReplicas: 1, readyReplicas: 2}}`, starting},
		"OnDelete with its pods":           {onDelete + `updatedReplicas: 2, readyReplicas: 2}}`, "Current"},
		"claim bound":                      {claim + `{phase: Bound, capacity: {storage: 3Gi}}}`, "Current; fast"},
		"claim not resized":                {claim + `{phase: Bound, capacity: {storage: 1Gi}}}`, "Current; warning: the volume has 1Gi, and is not yet resized to 2Gi; fast"},
		"claim pending":                    {claim + `{phase: Pending}}`, "InProgress: PVC is not Bound. phase: Pending; fast"},
		"claim lost":                       {claim + `{phase: Lost}}`, "Failed/ClaimUnbound: the claim has lost its volume; fast"},
		"load balancer":                    {balancer + address, "Current; [{80 TCP 30080}]"},
		"load balancer with no address":    {balancer + `{}}`, "InProgress/NoAddress: the load balancer has no address; [{80 TCP 30080}]"},
		"Ingress":                          {ingress + address, "Current"},
		"Ingress with no address":          {ingress + `{}}`, "Current; warning: it has no address: no ingress controller has taken it yet, or its controller sets none"},
		"autoscaler, new":                  {autoscaler + `]}}`, "InProgress: its controller has not looked at it yet"},
		"autoscaler at work":               {able + `{type: ScalingActive, status: "True"}, {type: ScalingLimited, status: "False"}]}}`, "Current"},
		"autoscaler without its target":    {autoscaler + `{type: AbleToScale, status: "False", reason: FailedGetScale, message: gone}]}}`, "InProgress/CannotScale: it cannot scale: gone"},
		"autoscaler beside another":        {able + `{type: ScalingActive, status: "False", reason: AmbiguousSelector, message: two}]}}`, "InProgress/CannotScale: it cannot scale: two"},
		"autoscaler at zero":               {able + `{type: ScalingActive, status: "False", reason: ScalingDisabled}]}}`, "Current/Suspended: its target is scaled to zero"},
		"Ready of this generation":         {widget + `observedGeneration: 2}]}}`, "Current"},
		"Ready of no generation":           {widget + `}]}}`, "Current"},
		"Ready of the generation before":   {widget + `observedGeneration: 1}]}}`, "InProgress: its condition Ready is about an earlier revision"},
	} {
		if diff := cmp.Diff(c.want, describe(health.Assess(parse(t, c.manifest)).Report)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestIsNews(t *testing.T) {
	const pull, start = "container a cannot pull the image b:1: ", "container a cannot start: "
	for name, c := range map[string]struct {
		before, now string
		want        bool
	}{
		"back-off after a pull":     {pull + "not found", pull + `Back-off pulling image "b:1"`, false},
		"pull after a back-off":     {pull + "Back-off pulling image", pull + "not found", true},
		"another image's back-off":  {pull + "not found", "container c cannot pull the image d: Back-off pulling image", true},
		"another fault of the pull": {pull + "not found", pull + "unauthorized", true},
		"starts, then crashes":      {start + "no Secret", "container a crashes: code 1", true},
		"another kind is missing":   {start + `configmap "app" not found`, start + `secret "app" not found`, true},
		"another name is missing":   {start + `secret "app-1" not found`, start + `secret "app-2" not found`, true},
		"another exit code":         {"it exited with code 2", "it exited with code 1", true},
		"another status code":       {"failed with statuscode: 404", "failed with statuscode: 500", true},
		"another time in its log":   {"code 1: 10:00:01 no database", "code 1: 10:05:17 no database", false},
		"another request id":        {"denied: id 9f3a-11", "denied: id 07bc-42", false},
		"another sandbox":           {`for sandbox "0123456789abcdef"`, `for sandbox "fedcba9876543210"`, false},
		"another quota":             {"exceeded quota: cpu", "exceeded quota: pods", true},
		"more nodes":                {"0/9 nodes: 9 Insufficient cpu", "0/10 nodes: 10 Insufficient cpu", false},
		"another shortage":          {"0/9 nodes: 9 Insufficient cpu", "0/9 nodes: 9 Insufficient memory", true},
	} {
		if got := health.IsNews(c.before, c.now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestRule(t *testing.T) {
	rule := workload.HealthRule{
		InProgress: `status.phase == 'Ready' && status.size != spec.size`, Failed: `status.phase == 'Broken'`,
		Current: `status.phase in ['Ready', 'Broken']`, Message: `status.detail`,
	}
	const waiting, invalid = "InProgress: it does not meet the operator's rule for its kind yet", "Unknown: the health rule for its kind is invalid: ask the operator"
	for name, c := range map[string]struct {
		rule         workload.HealthRule
		status, want string
	}{
		"no status yet":         {rule, `{}`, waiting},
		"current":               {rule, `{phase: Ready, size: 3, detail: fine}`, "Current"},
		"in progress first":     {rule, `{phase: Ready, size: 2, detail: growing}`, "InProgress: growing"},
		"failed before current": {rule, `{phase: Broken, detail: no disk}`, "Failed: no disk"},
		"an old generation":     {rule, `{phase: Ready, size: 3, observedGeneration: 1}`, "InProgress: its controller has not seen this revision yet"},
		"a message of a number": {rule, `{phase: Broken, detail: 7}`, "Failed: it has failed, by the operator's rule for its kind"},
		"no boolean at run":     {workload.HealthRule{Current: `status.phase`}, `{phase: "true"}`, waiting},
		"no boolean at all":     {workload.HealthRule{Current: `'true'`}, `{}`, invalid},
		"bad syntax":            {workload.HealthRule{Current: `true`, Failed: `status.(`}, `{}`, invalid},
		"too much work": {
			workload.HealthRule{Current: `status.all.all(a, status.all.all(b, status.all.all(c, true)))`}, `{all: [` + strings.Repeat("1,", 100) + `]}`, waiting,
		},
	} {
		got := health.Compile(c.rule).Judge(parse(t, `{metadata: {generation: 2}, spec: {size: 3}, status: `+c.status+`}`))
		if diff := cmp.Diff(c.want, describe(health.Report{Health: got})); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
