package bind

import (
	"context"
	"encoding/json"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/provider"
)

// checkDryRuns has the hub's admission endpoint asked about the kinds that kcp serves itself, which no webhook of the
// provider's covers. It reports whether the endpoint has answered. A workspace works without it, so nothing here is an error.
func (b *binder) checkDryRuns(ctx context.Context) (answered bool) {
	probe := &scheduling.Placement{ObjectMeta: metav1.ObjectMeta{GenerateName: "bind-", Annotations: map[string]string{admission.OfferAnnotation: ""}}}
	var offered admissionv1.WebhookClientConfig
	if until(ctx, func() error { return b.client.Create(ctx, probe, client.DryRunAll) }) != nil || probe.Spec.NamespaceSelector == nil ||
		json.Unmarshal([]byte(probe.Spec.NamespaceSelector.MatchLabels[admission.OfferAnnotation]), &offered) != nil {
		return false
	}
	configuration := &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: admission.CheckConfiguration}}
	result, err := controllerutil.CreateOrPatch(ctx, b.client, configuration, func() error {
		configuration.Webhooks = admission.CheckWebhooks(offered, provider.NativeKinds())
		return nil
	})
	if err != nil {
		b.report("Dry runs of ConfigMaps, Secrets and ServiceAccounts will not reach the cluster: " + err.Error())
	} else {
		b.report("validatingwebhookconfiguration/" + admission.CheckConfiguration + " " + asKubectlSays(result))
	}
	return true
}
