// Package demo shows a tenant meeting two refusals and a crash, and repairing them. It fails
// unless what it shows is what it says.
package demo

import (
	"context"
	_ "embed"
	"fmt"
	"io"
	"os"
	"strings"
	"time"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

//go:embed policy.yaml
var policy string

// refusal is the message of policy.yaml.
const refusal = "passwords belong in Secrets"

const settings = `apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data: {color: blue, password: example}
`

const repairedSpec = `{"spec":{"selector":{"matchLabels":{"app":"my-app"}},"template":{"metadata":{"labels":{"app":"my-app"}},"spec":{"containers":[{"name":"nginx","image":"nginx"}]}}}}`

const crashingSpec = `{"spec":{"template":{"metadata":{"labels":{"` + sandbox.CrashLabel + `":"true"}}}}}`

// Run plays the demo in a workspace whose default Placement is Ready on cluster.
func Run(ctx context.Context, tenant *sandbox.Workspace, cluster *sandbox.Cluster, out io.Writer) error {
	if err := installPolicy(ctx, cluster); err != nil {
		return err
	}
	initial, err := tenant.Placement(ctx, sandbox.DefaultPlacement)
	if err != nil {
		return err
	}
	objects := total(initial)
	dir, err := os.MkdirTemp("", "landfall-demo-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	s := &session{tenant: tenant, out: out, dir: dir}

	s.say("You are a tenant: admin of one kcp workspace, with no access to the cluster %s.", cluster.Name)
	s.kubectl(ctx, "create", "deployment", "my-app", "--image=nginx")
	s.kubectl(ctx, "rollout", "status", "deployment", "my-app", "--timeout=3m").shows("successfully rolled out")
	s.await(ctx, healthy(objects+1))
	s.kubectl(ctx, "get", "placements").shows(cluster.Name, "True")

	s.say("kcp accepts a Deployment without a spec. The cluster does not, and you see why.")
	s.kubectl(ctx, "patch", "deployment", "my-app", "--type", "strategic", "--patch", `{"spec":null}`)
	s.await(ctx, failing("my-app", workload.ReasonInvalid))
	s.kubectl(ctx, "get", "placements").shows("False", "Invalid", "Deployment default/my-app", cluster.Name, "spec.selector")

	s.say("Repair it, and the error clears itself.")
	s.kubectl(ctx, "patch", "deployment", "my-app", "--type", "merge", "--patch", repairedSpec)
	s.await(ctx, healthy(objects+1))
	s.kubectl(ctx, "get", "placements").shows("True").lacks("Invalid")

	s.say("The operator has a policy against this ConfigMap. Ask before you apply, and nothing is stored.")
	s.show("settings.yaml", settings)
	s.kubectlExits(ctx, 1, "placement", "check", "-f", "settings.yaml").shows("Refused", "AdmissionDenied", "ConfigMap default/settings", refusal)
	s.kubectlExits(ctx, 1, "apply", "-f", "settings.yaml", "--dry-run=server").shows("would refuse it", refusal)

	s.say("Apply it all the same. A ConfigMap has no status to hold an error, so its record does.")
	s.kubectl(ctx, "apply", "-f", "settings.yaml")
	s.await(ctx, failing("settings", workload.ReasonAdmissionDenied))
	s.kubectl(ctx, "get", "placements").shows("False", "AdmissionDenied", "ConfigMap default/settings", refusal)
	s.kubectl(ctx, "get", "syncrecords").shows("settings", "Failed", refusal, "my-app", "Synced")

	s.say("Take the password out.")
	s.kubectl(ctx, "patch", "configmap", "settings", "--type", "merge", "--patch", `{"data":{"password":null}}`)
	s.await(ctx, healthy(objects+2))
	s.kubectl(ctx, "get", "placements").shows("True").lacks("AdmissionDenied")
	s.kubectl(ctx, "get", "syncrecords").shows("settings", "my-app").lacks("Failed")

	s.say("The cluster takes the next edit, and its pod crashes. (The sandbox crashes any pod with this label.)")
	s.kubectl(ctx, "patch", "deployment", "my-app", "--type", "merge", "--patch", crashingSpec)
	s.await(ctx, unhealthy(workload.HealthReasonContainerFailing))
	s.kubectl(ctx, "placement", "status").shows("container nginx crashes", "kubectl placement logs deployment/my-app -n default")
	s.awaitOutput(ctx, "CrashLoopBackOff", "get", "pods")
	s.kubectl(ctx, "get", "pods").shows("Running", "CrashLoopBackOff")
	s.kubectl(ctx, "placement", "logs", "deployment/my-app").shows("previous run", sandbox.CrashLine)

	s.say("Go back to the revision before.")
	s.kubectl(ctx, "rollout", "undo", "deployment", "my-app").shows("rolled back")
	s.kubectl(ctx, "placement", "wait", "deployment/my-app").shows("healthy on " + cluster.Name)

	s.say("That is all. For a sandbox to try things in, run: make up")
	return s.err
}

// installPolicy waits for a refusal, since a policy takes effect some time after
// it is stored.
func installPolicy(ctx context.Context, cluster *sandbox.Cluster) error {
	if err := cluster.Admin.Apply(ctx, policy); err != nil {
		return err
	}
	return process.Await(ctx, "the cluster's policy to take effect", time.Minute, func(ctx context.Context) error {
		accepted, err := cluster.Admin.Kubectl(ctx, "create", "configmap", "probe", "--from-literal=password=example", "--dry-run=server")
		if err == nil {
			return fmt.Errorf("kubectl said %q", accepted)
		}
		if strings.Contains(err.Error(), refusal) {
			return nil
		}
		return err
	})
}
