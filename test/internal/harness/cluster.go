package harness

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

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

// Attempts counts the syncers' requests to write an object, refused ones included.
func (c *Cluster) Attempts(object Object) int {
	c.T.Helper()
	mapping, err := c.Client.RESTMapper().RESTMapping(object.GroupKind())
	Check(c.T, err)
	writes, err := c.Servers.Writes()
	Check(c.T, err)
	return len(slices.DeleteFunc(writes, func(w sandbox.Write) bool {
		return w.Resource != mapping.Resource.Resource || w.Name != object.Name || object.Namespace != "" && w.Namespace != object.Namespace
	}))
}

// Refuse makes the cluster deny, in one of its namespaces, each create or update
// for which a CEL expression holds. It returns once that is in force, with a
// function that ends it.
func (c *Cluster) Refuse(namespace, expression, message string) (allow func()) {
	c.T.Helper()
	name := Name(c.T)
	c.Apply(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"], scope: Namespaced}]
  validations:
  - expression: "object.metadata.name != '%[1]s'"
    message: in force
  - expression: %[3]q
    message: %[4]q
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, name, namespace, "!("+expression+")", message)

	Eventually(c.T, "the policy "+name, func(ctx context.Context) error {
		err := c.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), "in force") {
			return errors.Join(errors.New("it is not in force"), err)
		}
		return nil
	})
	return func() {
		c.T.Helper()
		c.Delete(Named("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", name).In(""))
	}
}
