package admission

import (
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/provider"
)

// The names of the webhook configurations.
const (
	// CheckConfiguration is validating. It is in the provider workspace, and in each tenant's for the kinds that kcp serves itself.
	CheckConfiguration = "landfall-check"
	// MergeConfiguration is mutating. Those are called in the order of their names, and a merge would undo what others have done.
	MergeConfiguration = "0-landfall-merge"
	// OfferConfiguration is mutating.
	OfferConfiguration = "landfall-offer"
)

const (
	// CheckTimeout is how long kcp waits for a check. It waits quickTimeout for the other hooks, which ask nobody.
	CheckTimeout, quickTimeout = 15 * time.Second, 3 * time.Second

	// ClientSideApply is kubectl's field manager.
	ClientSideApply = "kubectl-client-side-apply"
	// OfferAnnotation asks for the workspace's WebhookClientConfig, on a Placement that is created as a dry run. Nothing is
	// stored, and only those who may create Placements can ask. The answer is JSON, under the same key among the labels of
	// the namespace selector: kcp v0.26 undoes a webhook's change to the annotations of a new object.
	OfferAnnotation = "workload.kcp.io/admission"
)

// ClientConfig returns how kcp calls a hook.
func (s *Settings) ClientConfig(scope logicalcluster.Name, hook Hook) admissionv1.WebhookClientConfig {
	return admissionv1.WebhookClientConfig{URL: new(s.URL(scope, hook)), CABundle: s.CABundle}
}

// CheckWebhooks are called for dry runs of some kinds, and for no real write.
func CheckWebhooks(client admissionv1.WebhookClientConfig, kinds []provider.Kind) []admissionv1.ValidatingWebhook {
	var rules []admissionv1.RuleWithOperations
	for _, kind := range kinds {
		rules = append(rules, rule(kind.GroupResource(), admissionv1.Create, admissionv1.Update))
	}
	w := webhook(Check, client, CheckTimeout, "has(request.dryRun) && request.dryRun", rules)
	return []admissionv1.ValidatingWebhook{{
		Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, MatchConditions: w.MatchConditions, TimeoutSeconds: w.TimeoutSeconds,
		FailurePolicy: w.FailurePolicy, SideEffects: w.SideEffects, MatchPolicy: w.MatchPolicy,
		NamespaceSelector: w.NamespaceSelector, ObjectSelector: w.ObjectSelector, AdmissionReviewVersions: w.AdmissionReviewVersions,
	}}
}

// MergeWebhooks are called for client-side applies of those kinds that take a strategic merge patch.
func (s *Settings) MergeWebhooks(kinds []provider.Kind) []admissionv1.MutatingWebhook {
	var rules []admissionv1.RuleWithOperations
	for _, kind := range kinds {
		if builtin.IsGroup(kind.Group) {
			rules = append(rules, rule(kind.GroupResource(), admissionv1.Update))
		}
	}
	condition := "request.?options.?fieldManager.orValue('') == '" + ClientSideApply + "'"
	return []admissionv1.MutatingWebhook{webhook(Merge, s.ClientConfig(Everywhere, Merge), quickTimeout, condition, rules)}
}

// OfferWebhooks are called for the dry run that bind makes.
func (s *Settings) OfferWebhooks() []admissionv1.MutatingWebhook {
	condition := "has(request.dryRun) && request.dryRun && '" + OfferAnnotation + "' in object.metadata.?annotations.orValue({})"
	rules := []admissionv1.RuleWithOperations{rule(provider.Placements, admissionv1.Create)}
	return []admissionv1.MutatingWebhook{webhook(Offer, s.ClientConfig(Everywhere, Offer), quickTimeout, condition, rules)}
}

func rule(resource schema.GroupResource, operations ...admissionv1.OperationType) admissionv1.RuleWithOperations {
	return admissionv1.RuleWithOperations{Operations: operations, Rule: admissionv1.Rule{
		APIGroups: []string{resource.Group}, APIVersions: []string{"*"}, Resources: []string{resource.Resource}, Scope: new(admissionv1.AllScopes),
	}}
}

// webhook is ignored when it fails. Every field that has a default is set, so that it compares equal to the stored one.
func webhook(hook Hook, client admissionv1.WebhookClientConfig, timeout time.Duration, condition string, rules []admissionv1.RuleWithOperations) admissionv1.MutatingWebhook {
	return admissionv1.MutatingWebhook{
		Name: string(hook) + ".workload.kcp.io", ClientConfig: client, Rules: rules, TimeoutSeconds: new(int32(timeout.Seconds())),
		MatchConditions: []admissionv1.MatchCondition{{Name: string(hook), Expression: condition}},
		FailurePolicy:   new(admissionv1.Ignore), SideEffects: new(admissionv1.SideEffectClassNone),
		MatchPolicy: new(admissionv1.Equivalent), ReinvocationPolicy: new(admissionv1.NeverReinvocationPolicy),
		NamespaceSelector: &metav1.LabelSelector{}, ObjectSelector: &metav1.LabelSelector{}, AdmissionReviewVersions: []string{"v1"},
	}
}
