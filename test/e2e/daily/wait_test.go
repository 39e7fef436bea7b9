package daily_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/test/internal/harness"
)

// Four pipelines share a namespace, so each also meets the others' broken objects.
// A Deployment's revision comes from its generation, and a ConfigMap's from its resource version.
func TestApplyThenWaitIsRightEveryTime(t *testing.T) {
	t.Parallel()
	const pipelines, rounds = 4, 50
	shared := harness.NewTenant(t)
	harness.On(t, east).Refuse(shared.ClusterNamespace(east, "default"), `object.kind == 'ConfigMap' && has(object.data) && 'bad' in object.data`, "no bad keys")

	t.Run("pipelines", func(t *testing.T) {
		for pipeline := range uint64(pipelines) {
			name := fmt.Sprintf("app-%d", pipeline)
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				tenant, cluster, random := harness.As(t, shared.Account), harness.On(t, east), rand.New(rand.NewPCG(1, pipeline))
				for round := 0; round < rounds && !t.Failed(); round++ {
					good, label := random.IntN(2) == 0, fmt.Sprintf("round: r%d", round)
					word := map[bool]string{true: "good", false: "bad"}[good]
					object, cause := harness.ConfigMap(name), "no bad keys"
					if pipeline%2 == 0 {
						tenant.Apply(`{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {%s}}, data: {%s: x}}`, name, label, word)
					} else {
						container := map[bool]string{true: "app", false: "bad_" + strconv.Itoa(round)}[good]
						object, cause = harness.Deployment(name), strconv.Quote(container)
						tenant.Apply(deployment, name, label, 0, container)
					}
					waited := plugin(t, shared.Account, "wait", object.Kind+"/"+name, "--timeout", harness.Patience.String())
					if !good {
						waited.exits(1, cause)
						continue
					}
					waited.exits(0, "1 object healthy on east")
					harness.Check(t, harness.Field(fmt.Sprintf("r%d", round), "metadata", "labels", "round")(cluster.Get(shared.Copy(east, object))))
				}
			})
		}
	})
	shared.AwaitRest()
}

func TestWaitCoversWhatItIsAskedAbout(t *testing.T) {
	t.Parallel()
	tenant := harness.NewTenant(t)
	wait := func(args ...string) outcome {
		t.Helper()
		return plugin(t, tenant.Account, append([]string{"wait", "--timeout", harness.Patience.String()}, args...)...)
	}
	mine := fmt.Sprintf(deployment, "mine", "team: a", 1, "app") + `---
apiVersion: v1
kind: ConfigMap
metadata: {name: mine, labels: {team: a}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: mine}
`
	tenant.Apply("%s", mine)
	wait().exits(0, "3 objects healthy on east")
	harness.Check(t, harness.Field("1", "status", "readyReplicas")(harness.On(t, east).Get(tenant.Copy(east, harness.Deployment("mine")))))

	t.Log("A colleague's broken object fails only the waits that cover it.")
	tenant.Apply(deployment, "theirs", "team: b", 1, "Bad")
	for _, args := range [][]string{{}, {"default"}, {"deploy/theirs"}, {"-l", "team=b"}, {"cm/mine", "deploy/theirs"}} {
		wait(args...).exits(1, "Invalid", "Deployment default/theirs on east", "containers[0].name")
	}
	wait("deployments.apps/mine", "cm/mine").exits(0, "2 objects healthy").omits("theirs")
	wait("-l", "team=a", "-A").exits(0, "2 objects healthy").omits("theirs")
	wait("-f", save(t, "mine.yaml", mine)).exits(0, "2 objects healthy", "Role default/mine: its kind is not synced").omits("theirs")
	piped := pluginCommand(t, tenant.Account, "wait", "-f", "-")
	piped.Stdin = strings.NewReader(mine)
	run(t, piped).exits(0, "2 objects healthy")

	t.Log("What cannot succeed is no success, and no timeout.")
	wait("deploy/absent").exits(1, "does not exist")
	wait("absent").exits(1, "does not exist")
	wait("-l", "team=c").exits(1, "no synced object matches")
	wait("role/mine").exits(1, "not synced")
	wait("--for=ready").exits(1, "healthy, synced or complete")

	t.Log("Pods that fit on no node are synced, and never healthy.")
	tenant.Apply(deployment, "theirs", "team: b", 1, "app, resources: {requests: {example.com/gpu: 1}, limits: {example.com/gpu: 1}}")
	wait("deploy/theirs", "--for=synced").exits(0, "1 object synced on east")
	wait("deploy/theirs", "--timeout=2s").exits(2, "Timed out after 2s", "Deployment default/theirs")
	wait("deploy/theirs", "--timeout=0").exits(2, "Deployment default/theirs")

	t.Log("A wait for everything covers deletes.")
	tenant.Delete(harness.Deployment("theirs"))
	wait().exits(0, "3 objects healthy")
	if _, err := harness.On(t, east).Find(t.Context(), tenant.Copy(east, harness.Deployment("theirs"))); err == nil {
		t.Error("the deleted Deployment is still on the cluster")
	}
	tenant.AwaitRest()
}

func TestRetryTriesAPausedObjectAgain(t *testing.T) {
	t.Parallel()
	tenant, cluster := harness.NewTenant(t), harness.On(t, east)
	copied := tenant.Copy(east, harness.Deployment("web"))
	tenant.Apply(deployment, "web", "", 0, "Bad")
	plugin(t, tenant.Account, "wait", "deploy/web").exits(1, "Invalid")
	tenant.AwaitRest()
	before := cluster.Attempts(copied)

	for i, args := range [][]string{{"retry"}, {"retry", "default"}} {
		plugin(t, tenant.Account, args...).exits(0, "placement/default retry requested")
		// The failure is the same, so only the record's token shows that wait has waited.
		plugin(t, tenant.Account, "wait").exits(1, "Invalid")
		record, err := tenant.Record(t.Context(), east, harness.Deployment("web"))
		harness.Check(t, err)
		harness.Check(t, harness.Field(record.Status.RetryToken, "metadata", "annotations", scheduling.RetryAnnotation)(tenant.Get(harness.Placement("default"))))
		tenant.AwaitRest()
		if got := cluster.Attempts(copied) - before; got != i+1 {
			t.Errorf("%d retries made %d attempts", i+1, got)
		}
	}
	plugin(t, tenant.Account, "retry", "absent").exits(1, "not found")
	plugin(t, tenant.Account, "retry", "deploy/web").exits(1, "a whole Placement")
}
