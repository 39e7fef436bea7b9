package outages_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

func TestRotatedCredentialsNeedNoRestart(t *testing.T) {
	t.Parallel()
	operator, ctx := h.NewProvider(t, endlessGrace), t.Context()
	target := join(operator, east).Start()
	tenant := greenTenant(operator, target.Name)
	history := tenant.Watch(sandbox.DefaultPlacement)
	old := map[string]*rest.Config{}
	for _, path := range []string{operator.HubKubeconfig, target.Kubeconfig, target.ClusterKubeconfig} {
		config, err := kubeconfig.Load(path)
		h.Check(t, err)
		old[path] = config
	}

	t.Log("A file that is half written is ignored")
	h.Check(t, os.WriteFile(target.ClusterKubeconfig, []byte("clusters: ["), 0o600))
	awaitLog(t, target.Syncer.Process, "Keeping the credentials in use")
	awaitHeartbeats(operator, target.Name)

	t.Log("The operator revokes all three tokens, and has new ones written")
	var secrets corev1.SecretList
	h.Check(t, operator.Client.List(ctx, &secrets))
	for _, secret := range secrets.Items {
		if secret.Type == corev1.SecretTypeServiceAccountToken {
			h.Check(t, operator.Client.Delete(ctx, &secret))
		}
	}
	h.On(t, east).Delete(h.Named("v1", "ServiceAccount", "syncer").In("landfall-" + target.Name))
	_, err := h.Box.KCP.Admin.Landfall(ctx, "install", "--workspace", operator.Path, "--hub-kubeconfig", operator.HubKubeconfig)
	h.Check(t, err)
	_, err = operator.Join(ctx, target.Name, target.Cluster, sandbox.JoinOptions{Resources: []string{"configmaps"}})
	h.Check(t, err)
	for path, config := range old {
		h.Eventually(t, "the old token of "+path+" to be refused", func(ctx context.Context) error {
			err := discovery.NewDiscoveryClientForConfigOrDie(config).RESTClient().Get().AbsPath("/api").Do(ctx).Error()
			if !apierrors.IsUnauthorized(err) {
				return fmt.Errorf("the answer is %v", err) //nolint:errorlint // It can be nil.
			}
			return nil
		})
	}
	awaitHeartbeats(operator, target.Name)
	wantUpdates(t, history)
	editAndAwait(tenant, target.Name)
	h.Check(t, errors.Join(operator.Hub.Err(), target.Syncer.Err()))
}

func TestWrongKubeconfigGivesAClearError(t *testing.T) {
	t.Parallel()
	landfall, err := binaries.Command(t.Context(), binaries.Landfall)
	h.Check(t, err)
	dir, own, other := t.TempDir(), h.Box.Targets[east], h.Box.Targets[west]
	missing, prose := filepath.Join(dir, "missing"), filepath.Join(dir, "prose")
	h.Check(t, os.WriteFile(prose, []byte("Some notes.\n"), 0o600))
	revoked, err := h.Box.Provider.Operator.SaveAs(filepath.Join(dir, "revoked"))
	h.Check(t, err)
	h.Check(t, sandbox.EditKubeconfig(revoked.Kubeconfig, func(_ *clientcmdapi.Cluster, user *clientcmdapi.AuthInfo) { user.Token = "revoked" }))

	hub := func(kubeconfig string, flags ...string) []string {
		return append([]string{"hub", "--kubeconfig", kubeconfig}, flags...)
	}
	syncer := func(kubeconfig, clusterKubeconfig string, flags ...string) []string {
		return append([]string{"syncer", "--target", east, "--kubeconfig", kubeconfig, "--cluster-kubeconfig", clusterKubeconfig}, flags...)
	}
	const install, join = `"landfall install"`, `"landfall join east"`
	var runs sync.WaitGroup
	for name, c := range map[string]struct{ args, says []string }{
		"no such file":           {hub(missing), []string{missing}},
		"not a kubeconfig":       {syncer(own.Kubeconfig, prose), []string{prose, "not a kubeconfig"}},
		"the two swapped":        {syncer(own.ClusterKubeconfig, own.Kubeconfig), []string{own.ClusterKubeconfig, "not a kcp workspace"}},
		"a revoked token":        {hub(revoked.Kubeconfig), []string{revoked.Kubeconfig, install}},
		"a tenant's":             {hub(h.Box.Tenant.Kubeconfig), []string{h.Box.Tenant.Kubeconfig, install}},
		"a tenant's, with lease": {hub(h.Box.Tenant.Kubeconfig, "--leader-elect"), []string{install}},
		"west's":                 {syncer(other.Kubeconfig, own.ClusterKubeconfig), []string{other.Kubeconfig, join}},
		"west's, with lease":     {syncer(other.Kubeconfig, own.ClusterKubeconfig, "--leader-elect"), []string{join}},
	} {
		runs.Go(func() {
			ctx, cancel := context.WithTimeout(t.Context(), h.Patience)
			defer cancel()
			command := exec.CommandContext(ctx, landfall, c.args...)
			out, _ := command.CombinedOutput()
			lines := strings.Split(strings.TrimSpace(string(out)), "\n")
			last := lines[len(lines)-1]
			t.Logf("%s: %s", name, last)
			if err := h.Says(last, c.says...); err != nil || command.ProcessState.ExitCode() != 1 {
				t.Errorf("%s: want exit status 1, got %s; %v", name, command.ProcessState, err)
			}
		})
	}
	runs.Wait()
}
