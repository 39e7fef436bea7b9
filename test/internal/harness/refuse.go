package harness

import (
	"context"
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Refuse makes a cluster or a workspace deny, in one of its namespaces, each create or update
// for which a CEL expression holds. It returns once that is in force, with a
// function that ends it.
func (u *User) Refuse(namespace, expression, message string) (allow func()) {
	u.T.Helper()
	name := Name(u.T)
	u.Apply(`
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

	Eventually(u.T, "the policy "+name, func(ctx context.Context) error {
		err := u.Client.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}, client.DryRunAll)
		if err == nil || !strings.Contains(err.Error(), "in force") {
			return errors.Join(errors.New("it is not in force"), err)
		}
		return nil
	})
	return func() {
		u.T.Helper()
		u.Delete(Named("admissionregistration.k8s.io/v1", "ValidatingAdmissionPolicyBinding", name).In(""))
	}
}
