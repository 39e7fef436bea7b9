package sandbox_test

import (
	"strings"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
	"github.com/landfall-project/landfall/internal/sandbox/process"
)

func newGroup(t *testing.T) *process.Group {
	t.Helper()
	if testing.Short() {
		t.Skip("starts real servers")
	}
	group, err := process.NewGroup(t.TempDir(), process.Attached)
	must(t, err)
	t.Cleanup(group.Stop)
	return group
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func kubectl(t *testing.T, account *sandbox.Account, args ...string) string {
	t.Helper()
	output, err := account.Kubectl(t.Context(), args...)
	must(t, err)
	return output
}

func TestKCP(t *testing.T) {
	ctx := t.Context()
	kcp, err := sandbox.StartKCP(ctx, newGroup(t))
	must(t, err)
	team, err := kcp.CreateWorkspace(ctx, "root:team", sandbox.TenantUser(sandbox.TenantUsers-1))
	must(t, err)
	kubectl(t, team.Account, "create", "configmap", "mine")

	t.Run("listens on loopback only", func(t *testing.T) { wantLoopbackOnly(t, kcp.Process) })

	t.Run("a workspace is its owner's alone", func(t *testing.T) {
		for user, path := range map[string]string{
			sandbox.TenantUser(sandbox.TenantUsers - 1): "root",
			sandbox.User:        team.Path,
			sandbox.Stranger(0): team.Path,
		} {
			account, err := kcp.Account(user, path)
			must(t, err)
			_, err = account.Kubectl(ctx, "get", "--raw", "/clusters/"+path+"/api/v1/configmaps")
			if err == nil || !strings.Contains(err.Error(), "Forbidden") {
				t.Errorf("%s in %s: got %v, want Forbidden", user, path, err)
			}
		}
	})
}
