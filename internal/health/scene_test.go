package health_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"

	"github.com/landfall-project/landfall/internal/health"
)

// now is a whole number of minutes after the epoch, which is the number in the name of a run that is due then.
var now = time.Unix(30_000_000*60, 0).UTC()

func ago(seconds int) string {
	return `"` + now.Add(-time.Duration(seconds)*time.Second).Format(time.RFC3339) + `"`
}

// ownedBy gives the fields of metadata for an object whose UID is its name.
func ownedBy(name, apiVersion, kind, owner string) string {
	return fmt.Sprintf(`name: %[1]s, uid: %[1]s, ownerReferences: [{apiVersion: %[2]s, kind: %[3]s, name: %[4]s, uid: %[4]s, controller: true}]`, name, apiVersion, kind, owner)
}

func pod(name, owner, metadata, rest string) string {
	return `{kind: Pod, metadata: {` + ownedBy(name, "apps/v1", "Any", owner) + `, ` + metadata + `}, ` + rest + `}`
}

// scheduled is a pod on a node, with one container.
func scheduled(name, owner, metadata, container string) string {
	return pod(name, owner, metadata, `spec: {nodeName: node-7}, status: {phase: Pending, containerStatuses: [{name: a, image: b, `+container+`}]}`)
}

func event(kind, about, reason string, age int, message string) string {
	return fmt.Sprintf(`{kind: Event, type: Warning, involvedObject: {apiVersion: v1, kind: %s, name: %[2]s, uid: %[2]s}, reason: %s, lastTimestamp: %s, message: %q}`,
		kind, about, reason, ago(age), message)
}

func sceneOf(t *testing.T, manifests []string) health.Scene {
	t.Helper()
	scene := health.Scene{
		Pods: map[string]*health.Pod{}, ReplicaSets: map[string]*health.ReplicaSet{}, Runs: map[string]*health.Run{}, Events: map[string]*health.Event{}, Claims: map[string]health.Claim{},
	}
	for _, manifest := range manifests {
		switch object := parse(t, manifest); object.GetKind() {
		case "Pod":
			scene.Pods[object.GetName()] = health.NewPod(new(decode[corev1.Pod](t, manifest)))
		case "Event":
			scene.Events[manifest] = health.NewEvent(new(decode[corev1.Event](t, manifest)))
		case "ReplicaSet":
			scene.ReplicaSets[object.GetName()] = health.NewReplicaSet(object)
		case "Job":
			scene.Runs[object.GetName()] = health.NewRun(object)
		case "Claim":
			scene.Claims[object.GetName()] = health.NewClaim(object)
		default:
			scene.Unreadable = true
		}
	}
	return scene
}

// moment is a copy, then all else in its namespace.
type moment []string

type story struct {
	moments []moment
	want    string
}

func once(want string, manifests ...string) story { return story{[]moment{manifests}, want} }

// tell diagnoses each moment with the Report of the one before. The last must give the same Report again, or records would never rest.
func tell(t *testing.T, stories map[string]story) {
	t.Helper()
	for name, s := range stories {
		var reports []string
		var last health.Report
		for _, m := range append(s.moments, s.moments[len(s.moments)-1]) {
			assessment := health.Assess(parse(t, m[0]))
			var recheck time.Duration
			last, recheck = assessment.Diagnose(sceneOf(t, m[1:]), last, now)
			reports = append(reports, strings.TrimSuffix(describe(last)+"; again in "+recheck.String(), "; again in 0s"))
		}
		if diff := cmp.Diff([]string{s.want, s.want}, reports[len(reports)-2:]); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

const (
	starting = "InProgress: its pods are not all ready"
	creating = `state: {waiting: {reason: ContainerCreating}}`
	pulling  = `state: {waiting: {reason: ErrImagePull, message: denied}}`
	notFound = "container a cannot pull the image b: denied"
)

func looping(end string) string {
	return `restartCount: 3, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {` + end + `}}`
}

func TestDeploymentAndItsPods(t *testing.T) {
	deployment := func(applied int, status string) string {
		return `{apiVersion: apps/v1, kind: Deployment, spec: {replicas: 1, progressDeadlineSeconds: 600}, status: {` + status + `}, metadata: {uid: web, generation: 2,
			annotations: {deployment.kubernetes.io/revision: "2"}, managedFields: [{manager: landfall, operation: Apply, time: ` + ago(applied) + `}]}}`
	}
	set := func(name, revision string) string {
		return `{kind: ReplicaSet, metadata: {` + ownedBy(name, "apps/v1", "Deployment", "web") + `, annotations: {deployment.kubernetes.io/revision: "` + revision + `"}}}`
	}
	const (
		timedOut = `observedGeneration: 2, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded}]`
		running  = `observedGeneration: 2, replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1,
			conditions: [{type: Available, status: "True"}, {type: Progressing, status: "True", reason: NewReplicaSetAvailable}]`
		failing = "InProgress/ContainerFailing: container a "
	)
	with := func(want, container string, rest ...string) story {
		return once(want, append([]string{deployment(0, `observedGeneration: 2`), set("old", "1"), set("new", "2"), scheduled("p", "new", "", container)}, rest...)...)
	}
	of := func(reason string, age int, message string) string { return event("Pod", "p", reason, age, message) }
	up := func(seconds int) string { return `state: {running: {startedAt: ` + ago(seconds) + `}}` }
	restarted := func(seconds int) string {
		return `restartCount: 37, ` + up(seconds) + `, lastState: {terminated: {exitCode: 137, reason: OOMKilled, finishedAt: ` + ago(seconds) + `}}`
	}
	liveness, readiness := of("Unhealthy", 30, "Liveness probe failed: 404"), of("Unhealthy", 1, "Readiness probe failed: 404")
	unschedulable := func(age int) string {
		return pod("q", "new", `creationTimestamp: `+ago(age), `status: {conditions: [{type: PodScheduled, reason: Unschedulable, message: full}]}`)
	}
	initialising := func(want, spec, init, own string) story {
		return once(want, deployment(0, `observedGeneration: 2`), set("new", "2"), pod("p", "new", "", `spec: {nodeName: node-7, initContainers: [{name: first, `+spec+`}]},
			status: {phase: Pending, initContainerStatuses: [{name: first, `+init+`}], containerStatuses: [{name: a, image: b, `+own+`}]}`))
	}
	const (
		sidecar, waits = `restartPolicy: Always`, `state: {waiting: {reason: PodInitializing}}`
		firstCrashes   = "InProgress/ContainerFailing: container first crashes: it exited with code "
	)
	tell(t, map[string]story{
		"an init container at work":   initialising(starting, "", up(60), waits),
		"an init container crashes":   initialising(firstCrashes+"1 (Error): no schema", "", looping(`exitCode: 1, message: no schema`), waits),
		"an init container has ended": initialising("InProgress/ImagePullFailed: "+notFound, "", `ready: true, state: {terminated: {exitCode: 0}}`, pulling),
		"a sidecar runs":              initialising("InProgress/ImagePullFailed: "+notFound, sidecar, `ready: true, `+up(60), pulling),
		"a sidecar keeps ending":      initialising(firstCrashes+"0 (Error)", sidecar, looping(`exitCode: 0`), `ready: true, `+up(60)),

		"on its way":                with(starting, creating),
		"unschedulable":             with("InProgress/Unschedulable: a pod cannot be scheduled: full", creating, unschedulable(2)),
		"unschedulable, but new":    with(starting+"; again in 1s", creating, unschedulable(1)),
		"image":                     with("InProgress/ImagePullFailed: "+notFound, pulling),
		"configuration":             with(failing+"cannot start: no key", `state: {waiting: {reason: CreateContainerConfigError, message: no key}}`),
		"bad command":               with(failing+"cannot start: no file", looping(`exitCode: 128, reason: StartError, message: no file`)),
		"crash with a message":      with(failing+"crashes: it exited with code 1 (Error): no database", looping(`exitCode: 1, message: "no database\n"`)),
		"between crashes":           with(failing+"crashes: it exited with code 137 (OOMKilled); again in 9m0s", restarted(60), readiness),
		"liveness":                  with("InProgress/ProbeFailing: container a is killed by a probe: Liveness probe failed: 404", looping(`exitCode: 0`), liveness),
		"liveness of a crash":       with(failing+"crashes: it exited with code 2 (Error)", looping(`exitCode: 2`), liveness),
		"liveness of long ago":      with(failing+"crashes: it exited with code 0 (Error)", looping(`startedAt: `+ago(5)), of("Unhealthy", 3000, "Liveness probe failed")),
		"readiness":                 with("InProgress/ProbeFailing: container a is not ready: Readiness probe failed: 404", up(60), readiness),
		"a slow start":              with(starting, up(60), of("Unhealthy", 1, "Startup probe failed: refused")),
		"readiness at first":        with(starting+"; again in 7s", up(3), readiness),
		"readiness, long restarted": with("InProgress/ProbeFailing: container a is not ready: Readiness probe failed: 404", restarted(9000), readiness),
		"another container's probe": with(starting, up(60), strings.Replace(readiness, "uid: p", `uid: p, fieldPath: "spec.containers{other}"`, 1)),
		"the next missing volume": with(`InProgress/MountFailed: a pod cannot mount a volume: secret "tls" not found`, creating,
			of("FailedMount", 9, `configmap "app" not found`), of("FailedMount", 5, `secret "tls" not found`), of("FailedMount", 1, "Unable to attach or mount volumes: timed out")),
		"a volume that has mounted": with(starting, up(60), of("FailedMount", 90, "gone")),
		"no network, and no node's name": with("InProgress/PodFailing: a pod cannot start: no address on [hidden]", creating,
			of("FailedCreatePodSandBox", 1, "no address on node-7")),

		"pod that is leaving":        with(starting, creating, scheduled("q", "new", `deletionTimestamp: `+ago(0), pulling)),
		"pod of the template before": with(starting, creating, scheduled("q", "old", `creationTimestamp: `+ago(0), pulling)),
		"another workload's pod":     with(starting, creating, scheduled("q", "other", "", pulling)),
		"evicted pod": with(starting, creating,
			pod("q", "new", "", `status: {phase: Failed, reason: Evicted, containerStatuses: [{name: a, state: {terminated: {exitCode: 137}}}]}`)),
		"spec not yet seen":       once(starting, deployment(0, `observedGeneration: 1`), set("new", "2"), scheduled("p", "new", "", pulling)),
		"ReplicaSet not yet seen": once(starting, deployment(0, `observedGeneration: 2`), set("old", "1"), scheduled("p", "old", "", pulling)),

		"past its deadline":  once("Failed: Progress deadline exceeded", deployment(700, timedOut)),
		"with a cause":       once("Failed/ImagePullFailed: "+notFound, deployment(700, timedOut), set("new", "2"), scheduled("p", "new", "", pulling)),
		"and fixed since":    once(starting+"; again in 10m0s", deployment(1, timedOut)),
		"restarted long ago": once("Current", deployment(0, running), set("new", "2"), scheduled("p", "new", "", `ready: true, `+restarted(3600))),
		"running after 37 kills": once("Current; warning: container a has restarted lately (37 in all): it exited with code 137 (OOMKilled); again in 59m0s",
			deployment(0, running), set("new", "2"), scheduled("p", "new", "", `ready: true, `+restarted(60))),
	})
}

func TestStatefulSetAndClaims(t *testing.T) {
	set := func(spec string) string {
		return `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, uid: db}, status: {updateRevision: new, replicas: 1},
			spec: {replicas: 1, volumeClaimTemplates: [{metadata: {name: data}}], ` + spec + `}}`
	}
	const (
		old, current = `labels: {controller-revision-hash: old}`, `labels: {controller-revision-hash: new}`
		waits        = `spec: {volumes: [{persistentVolumeClaim: {claimName: data-db-0}}]}, status: {conditions: [{type: PodScheduled, reason: Unschedulable, message: full}]}`
		unbound      = `InProgress/ClaimUnbound: the claim data-db-0 is not bound: "fsat" not found; [{data-db-0 false}]`
		pending      = "InProgress: PVC is not Bound. phase: Pending"
	)
	claim := func(age int, annotations string) string {
		return `{apiVersion: v1, kind: PersistentVolumeClaim, status: {phase: Pending}, metadata: {name: c, creationTimestamp: ` + ago(age) + `, annotations: {` + annotations + `}}}`
	}
	ofClaim := func(reason string, age int, message string) string {
		return event("PersistentVolumeClaim", "c", reason, age, message)
	}
	misspelt := event("PersistentVolumeClaim", "data-db-0", "ProvisioningFailed", 1, `"fsat" not found`)
	tell(t, map[string]story{
		"its own pod": once("InProgress/ImagePullFailed: "+notFound, set(""), scheduled("db-0", "db", current, pulling)),
		"corrected": once(`InProgress/OutdatedPod: the pod "db-0" is of an earlier revision, and the rollout waits until it is ready or deleted: `+notFound+"; db-0",
			set(""), scheduled("db-0", "db", old, pulling)),
		"corrected, in parallel": once(starting, set("podManagementPolicy: Parallel"), scheduled("db-0", "db", old, pulling)),
		"an old pod that starts": once(starting, set(""), scheduled("db-0", "db", old, creating)),
		"below the partition":    once("InProgress/ImagePullFailed: "+notFound, set("updateStrategy: {rollingUpdate: {partition: 1}}"), scheduled("db-0", "db", old, pulling)),
		"OnDelete": once(`InProgress/OutdatedPod: the pod "db-0" is of an earlier revision, and the strategy OnDelete leaves it until it is deleted; db-0`,
			set("updateStrategy: {type: OnDelete}"), scheduled("db-0", "db", old, `ready: true`)),
		"misspelt class": once(unbound, set(""), pod("db-0", "db", current, waits), misspelt, `{kind: Claim, metadata: {name: data-db-0}}`, `{kind: Claim, metadata: {name: data-db-x-0}}`),
		"and corrected":  once(unbound, set(""), pod("db-0", "db", old, waits), misspelt, `{kind: Claim, metadata: {name: data-db-0}}`),
		"its claim is bound": once("InProgress/Unschedulable: a pod cannot be scheduled: full; [{data-db-0 true}]",
			set(""), pod("db-0", "db", current, waits), misspelt, `{kind: Claim, metadata: {name: data-db-0, annotations: {pv.kubernetes.io/bind-completed: "yes"}}}`),
		"pod refused": once("InProgress/PodsRefused: a pod is refused: quota", set(""),
			event("StatefulSet", "db", "FailedCreate", 1, `Create Pod db-0 in StatefulSet db failed error: pods "db-0" is forbidden: quota`)),
		"claim refused": once("InProgress/PodsRefused: a pod is refused: quota", set(""),
			event("StatefulSet", "db", "FailedCreate", 1, `Create Claim data-db-0 for Pod db-0 in StatefulSet db failed error: quota`)),

		"provisioner at work": once(pending+"; again in 50s", claim(10, ""), ofClaim("ExternalProvisioning", 1, "waiting")),
		"provisioner absent":  once("InProgress/ClaimUnbound: the claim is not bound: waiting", claim(60, ""), ofClaim("ExternalProvisioning", 1, "waiting")),
		"latest fault":        once("InProgress/ClaimUnbound: the claim is not bound: new", claim(60, ""), ofClaim("ProvisioningFailed", 1, "new"), ofClaim("FailedBinding", 9, "old")),
		"an earlier claim's":  once(pending, claim(10, ""), ofClaim("ProvisioningFailed", 60, "old")),
		"no node's name": once("InProgress/ClaimUnbound: the claim is not bound: no room on [hidden]", claim(9, ""), ofClaim("ProvisioningFailed", 1, "no room on node-7"),
			`{kind: Claim, metadata: {name: c, annotations: {volume.kubernetes.io/selected-node: node-7}}}`),
		"waits for a pod": once("Current/WaitingForPod: it gets its volume when a pod first uses it", claim(9, ""), ofClaim("WaitForFirstConsumer", 1, "")),
		"and has one":     once(pending, claim(9, "volume.kubernetes.io/selected-node: a"), ofClaim("WaitForFirstConsumer", 1, "")),
		"load balancer": once("InProgress/NoAddress: the load balancer has no address: no pool",
			`{apiVersion: v1, kind: Service, metadata: {uid: s}, spec: {type: LoadBalancer}}`, event("Service", "s", "AllocationFailed", 1, "no pool")),
	})
}

const (
	crashed     = `spec: {nodeName: node-7}, status: {phase: Failed, containerStatuses: [{name: a, state: {terminated: {exitCode: 3, message: no table}}}]}`
	crash       = "container a crashes: it exited with code 3 (Error): no table"
	jobFailed   = `conditions: [{type: Failed, status: "True", message: limit}]`
	jobComplete = `conditions: [{type: Complete, status: "True"}]`
)

func TestJob(t *testing.T) {
	job := func(status string) string {
		return `{apiVersion: batch/v1, kind: Job, metadata: {uid: j}, status: {startTime: ` + ago(90) + `, ` + status + `}}`
	}
	failed, refusal := pod("p", "j", `creationTimestamp: `+ago(60), crashed), event("Job", "j", "FailedCreate", 30, `Error creating: pods "x" is forbidden: quota`)
	later := `creationTimestamp: ` + ago(10)
	tell(t, map[string]story{
		"refused":            once("InProgress/PodsRefused: a pod is refused: quota", job(""), refusal),
		"refusal overtaken":  once(starting, job(""), refusal, scheduled("p", "j", later, creating)),
		"between attempts":   once("InProgress/ContainerFailing: "+crash, job(""), failed, scheduled("q", "j", later, creating)),
		"a later pod's luck": once("Current", job("succeeded: 1"), failed, pod("q", "j", later, `status: {phase: Succeeded}`)),
		"a sidecar's end": once(starting, job(""), pod("p", "j", "", `spec: {nodeName: a}, status: {phase: Running,
			initContainerStatuses: [{name: proxy, state: {terminated: {exitCode: 143}}}], containerStatuses: [{name: a, state: {terminated: {exitCode: 0}}}]}`)),
		"evicted": once("Failed/Finished: limit: a pod has failed: Evicted: low on disk",
			job(jobFailed), pod("p", "j", "", `status: {phase: Failed, reason: Evicted, message: low on disk}`)),
		"failed":                 once("Failed/Finished: limit: "+crash, job(jobFailed), failed),
		"and its pod has gone":   {[]moment{{job(jobFailed), failed}, {job(jobFailed)}}, "Failed/Finished: limit: " + crash},
		"its pod has gone first": {[]moment{{job(""), failed}, {job(jobFailed)}}, "Failed/Finished: limit: " + crash},
		"its pod is deleted first": {
			[]moment{{job(""), failed}, {job(""), pod("p", "j", `deletionTimestamp: `+ago(0), crashed)}, {job("")}, {job(jobFailed)}}, "Failed/Finished: limit: " + crash,
		},
		"a new pod clears it": {[]moment{{job(""), scheduled("p", "j", "", pulling)}, {job(""), scheduled("q", "j", "", creating)}}, starting},
		"refused many times": once("InProgress/PodsRefused: a pod is refused: quota", job(""),
			strings.Replace(refusal, "Error creating", "(combined from similar events): Error creating", 1)),
		"at work, and not ready": once(starting, job(""), event("Pod", "p", "Unhealthy", 1, "Readiness probe failed"),
			strings.Replace(scheduled("p", "j", "", `state: {running: {}}`), "apps/v1, kind: Any", "batch/v1, kind: Job", 1)),
		"nothing is known": {[]moment{{job("")}, {job(jobFailed)}}, "Failed/Finished: limit"},
	})
}

func TestCronJob(t *testing.T) {
	const first, second = "c-29999998", "c-29999999"
	cronJob := func(applied int, spec, status string) string {
		return `{apiVersion: batch/v1, kind: CronJob, spec: {` + spec + `}, status: {lastScheduleTime: ` + ago(60) + `, ` + status + `},
			metadata: {name: c, uid: c, managedFields: [{manager: landfall, operation: Apply, time: ` + ago(applied) + `}]}}`
	}
	run := func(name, status string) string {
		return `{apiVersion: batch/v1, kind: Job, metadata: {creationTimestamp: ` + ago(60) + `, ` + ownedBy(name, "batch/v1", "CronJob", "c") + `}, status: {` + status + `}}`
	}
	plain, succeeded := cronJob(900, "", ""), cronJob(900, "", `lastSuccessfulTime: `+ago(50))
	const failure, secondFailed = "/RunFailed: its last run has failed", "; [{c-29999999 Failed}]"
	crashes, stuck := moment{plain, run(second, jobFailed), pod("p", second, "", crashed)}, moment{plain, run(second, ""), scheduled("p", second, "", pulling)}
	tell(t, map[string]story{
		"no run yet":         once("Current", plain),
		"failed":             once("Failed"+failure+": limit: "+crash+secondFailed, crashes...),
		"and edited since":   once("InProgress"+failure+": limit"+secondFailed, cronJob(5, "", ""), run(second, jobFailed)),
		"and suspended":      once("Current/Suspended: it is suspended"+secondFailed, cronJob(5, "suspend: true", ""), run(second, jobFailed)),
		"and runs again":     once("Failed"+failure+": limit; [{c-29999999 Active} {c-29999998 Failed}]", plain, run(first, jobFailed), run(second, "ready: 1")),
		"and succeeds":       once("Current; [{c-29999999 Succeeded} {c-29999998 Failed}]", plain, run(first, jobFailed), run(second, jobComplete)),
		"stuck":              once("InProgress/ImagePullFailed: its current run: "+notFound+"; [{c-29999999 Active}]", stuck...),
		"until its deadline": {[]moment{stuck, {plain, run(second, jobFailed)}}, "Failed" + failure + ": limit: " + notFound + secondFailed},
		"no failed run is kept": {
			[]moment{crashes, {plain, run(first, jobComplete)}}, "Failed" + failure + ": limit: " + crash + "; [{c-29999999 Failed} {c-29999998 Succeeded}]",
		},
		"nor seen to fail":          {[]moment{stuck, {plain}}, "Failed" + failure + ": " + notFound + secondFailed},
		"nor seen to succeed":       {[]moment{stuck, {succeeded}}, "Current; [{c-29999999 Succeeded}]"},
		"its end is not told":       {[]moment{stuck, {cronJob(900, "", `active: [{name: `+second+`}]`)}}, "Current; [{c-29999999 Active}]"},
		"it has expired":            {[]moment{stuck, {cronJob(900, "jobTemplate: {spec: {ttlSecondsAfterFinished: 0}}", "")}}, "Current"},
		"a success unseen":          {[]moment{crashes, {succeeded}}, "Current" + secondFailed},
		"run refused":               once("InProgress/RunFailed: a run is refused: quota", plain, event("CronJob", "c", "FailedCreate", 1, `Error creating job: jobs.batch "c-1" is forbidden: quota`)),
		"and its Event has expired": {[]moment{{plain, event("CronJob", "c", "FailedCreate", 1, "quota")}, {plain}}, "InProgress/RunFailed: a run is refused: quota"},
		"until there is a run":      {[]moment{{plain, event("CronJob", "c", "FailedCreate", 1, "quota")}, {plain, run(second, "")}}, "Current; [{c-29999999 Active}]"},
		"a long TTL":                {[]moment{stuck, {cronJob(900, "jobTemplate: {spec: {ttlSecondsAfterFinished: 3600}}", "")}}, "Failed" + failure + ": " + notFound + secondFailed},
		"the next run has another cause": {
			[]moment{{plain, run(first, jobFailed), pod("p", first, "", crashed)}, {plain, run(first, jobFailed), run(second, jobFailed)}},
			"Failed" + failure + ": limit; [{c-29999999 Failed} {c-29999998 Failed}]",
		},
		"and made since":  once("Current; [{c-29999999 Active}]", plain, run(second, ""), event("CronJob", "c", "FailedCreate", 99, "quota")),
		"no right to see": once("Unknown: the syncer cannot watch its runs: ask the operator", plain, `{kind: Forbidden}`),
	})
}

func TestAutoscalerWithoutMetrics(t *testing.T) {
	since := func(seconds int) string {
		return `{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, status: {conditions: [
			{type: ScalingActive, status: "False", reason: FailedGetResourceMetric, message: none of Pod web-x, lastTransitionTime: ` + ago(seconds) + `}]}}`
	}
	tell(t, map[string]story{
		"in a rollout": once("Current; again in 4m0s", since(60)),
		"for long":     once("Current; warning: it does not scale: none", since(300)),
	})
}
