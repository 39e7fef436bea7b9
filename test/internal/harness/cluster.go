package harness

import (
	"slices"
	"testing"

	"github.com/landfall-project/landfall/internal/sandbox"
)

// Cluster is a physical cluster in the hands of one test, as its administrator.
type Cluster struct {
	*User
	Servers *sandbox.Cluster
}

// On returns one of the sandbox's clusters.
func On(t testing.TB, name string) *Cluster {
	t.Helper()
	return &Cluster{As(t, Box.Clusters[name].Admin), Box.Clusters[name]}
}

// NewCluster starts one with no controllers, on which no other test changes anything.
func NewCluster(t testing.TB) *Cluster {
	t.Helper()
	servers, err := sandbox.StartCluster(t.Context(), Box.Group, Name(t), sandbox.ClusterOptions{Depth: sandbox.APIOnly})
	Check(t, err)
	t.Cleanup(func() {
		servers.APIServer.Kill()
		servers.Etcd.Kill()
	})
	return &Cluster{As(t, servers.Admin), servers}
}

// Attempts counts the syncers' requests to write an object, refused ones included.
func (c *Cluster) Attempts(object Object) int {
	c.T.Helper()
	return len(c.WritesOf(object))
}

// WritesOf returns those requests.
func (c *Cluster) WritesOf(object Object) []sandbox.Write {
	c.T.Helper()
	mapping, err := c.Client.RESTMapper().RESTMapping(object.GroupKind())
	Check(c.T, err)
	writes, err := c.Servers.Writes()
	Check(c.T, err)
	return slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.Resource != mapping.Resource.Resource || w.Name != object.Name || object.Namespace != "" && w.Namespace != object.Namespace
	})
}
