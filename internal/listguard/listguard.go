// Package listguard is the admission policy that keeps a patch from losing fields.
//
// Some releases of kcp replace a list that a strategic merge patch should merge
// into. The list is then just the patch: what changed, and the keys of the items
// that were to be deleted. Admission sees that result and the field manager, but
// neither the patch nor its type. So the policy goes by what the result looks like.
// A patch that was computed as a difference repeats no value of the old list, while
// someone who writes a whole list nearly always does. A write is refused if its
// list repeats nothing, and something that the old list had is missing.
package listguard

import (
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Name is that of the policy and of its binding.
const Name = "landfall-list-guard"

// MergedBy marks a write whose merge the hub's admission endpoint has redone. It is an entry in managedFields that has
// no fields: no copy gets it and no diff shows it, and the server drops it from the next write before admission.
const MergedBy = "landfall-merge"

// Advice tells a tenant how to write to a kcp that does not merge lists.
const Advice = `This kcp replaces a list where a patch should merge into it, so an edit that would lose fields is refused. ` +
	`Use "kubectl apply --server-side", and Helm 4 or later.`

// Policy returns the policy. It acts on the kinds that its workspace exports, wherever they are bound.
// Every field that has a default is set, so that it compares equal to the stored one.
func Policy() admissionv1.ValidatingAdmissionPolicySpec {
	rule := func(groups []string, resources ...string) admissionv1.NamedRuleWithOperations {
		return admissionv1.NamedRuleWithOperations{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: groups, APIVersions: []string{"*"}, Resources: resources, Scope: new(admissionv1.NamespacedScope)},
		}}
	}
	return admissionv1.ValidatingAdmissionPolicySpec{
		FailurePolicy: new(admissionv1.Fail),
		MatchConstraints: &admissionv1.MatchResources{
			MatchPolicy:       new(admissionv1.Equivalent),
			NamespaceSelector: &metav1.LabelSelector{},
			ObjectSelector:    &metav1.LabelSelector{},
			ResourceRules: []admissionv1.NamedRuleWithOperations{
				rule([]string{"apps", "autoscaling", "batch", "discovery.k8s.io", "networking.k8s.io", "policy", "resource.k8s.io"}, "*"),
				// kcp serves the rest of this group itself, and merges its lists.
				rule([]string{""}, "endpoints", "persistentvolumeclaims", "pods", "podtemplates", "replicationcontrollers", "services"),
			},
		},
		Variables: variables(),
		Validations: []admissionv1.Validation{{
			Expression:        "variables.merged || variables.writesWholeLists || size(variables.damaged) == 0",
			MessageExpression: message,
			Message:           Advice,
			Reason:            new(metav1.StatusReasonForbidden),
		}},
	}
}

// Binding returns the binding that enforces the policy.
func Binding() admissionv1.ValidatingAdmissionPolicyBindingSpec {
	return admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}}
}

// message names the list, and the command that does what this manager's was meant to.
const message = `'this write would damage ' + variables.damaged[0].path +
  ', because this kcp replaces a list where a patch should merge into it. Nothing was changed. ' + (
  variables.manager == 'kubectl-client-side-apply' ? 'Run the same command with --server-side.' :
  variables.manager == 'kubectl-set' ? 'Run the same command with: --dry-run=client -o yaml | kubectl replace -f -' :
  variables.manager == 'kubectl-edit' ? 'Run: kubectl replace -f FILE, with the file in which kubectl has kept your edit.' :
  variables.manager == 'kubectl-patch' ? 'Run the same command with: --dry-run=client -o yaml | kubectl replace -f -' :
  variables.manager == 'helm' ? 'Run the same command with Helm 4 and --server-side=true --force-conflicts.' :
  'Use server-side apply, or write the whole object with the field manager kubectl-replace.')`
