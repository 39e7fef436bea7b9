package endpoint

import (
	"context"
	"encoding/json"

	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	webhook "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/landfall-project/landfall/internal/admission"
)

// decode returns nil for no object.
func decode(raw runtime.RawExtension) *unstructured.Unstructured {
	if object := new(unstructured.Unstructured); object.UnmarshalJSON(raw.Raw) == nil {
		return object
	}
	return nil
}

// workspace returns the caller's. kcp marks an object that is created, and the stored one in an
// update. The annotation on the new object of an update is whatever its tenant has written.
func (c call) workspace() logicalcluster.Name {
	if c.scope != admission.Everywhere {
		return c.scope
	}
	for _, raw := range []runtime.RawExtension{c.OldObject, c.Object} {
		if object := decode(raw); object != nil {
			return logicalcluster.From(object)
		}
	}
	return ""
}

func (c call) isDryRun() bool { return c.DryRun != nil && *c.DryRun }

func pass() webhook.Response { return webhook.Allowed("") }

// replaceWith has kcp go on with another object.
func (c call) replaceWith(object *unstructured.Unstructured) webhook.Response {
	if encoded, err := object.MarshalJSON(); err == nil {
		if response := webhook.PatchResponseFromRaw(c.Object.Raw, encoded); response.Allowed {
			return response
		}
	}
	return pass()
}

// offer answers bind's dry run with its workspace's own URL.
func offer(_ context.Context, c call) webhook.Response {
	object, workspace := decode(c.Object), c.workspace()
	config, err := json.Marshal(c.settings.ClientConfig(workspace, admission.Check))
	if err != nil || object == nil || !workspace.IsValid() || !c.isDryRun() {
		return pass()
	}
	_ = unstructured.SetNestedField(object.Object, string(config), "spec", "namespaceSelector", "matchLabels", admission.OfferAnnotation) // Without it, bind goes on.
	return c.replaceWith(object)
}
