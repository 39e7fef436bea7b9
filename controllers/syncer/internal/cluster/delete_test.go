package cluster

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	metadatafake "k8s.io/client-go/metadata/fake"
	clienttesting "k8s.io/client-go/testing"

	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/records"
)

func TestOnlyEvidenceDestroysAVolume(t *testing.T) {
	place := copies.Place{Origin: copies.Origin{Workspace: "tenant", Namespace: "shop"}, Name: "shop"}
	claimKind := provider.Kind{Version: "v1", Resource: VolumeClaims.Resource, Kind: copies.ClaimKind.Kind}
	for action, destroys := range map[decide.Action]string{
		decide.DeleteIfGone: claimKind.Kind, decide.DeleteWithVolumes: NamespaceKind.Kind,
		decide.Delete: "", decide.Apply: "", decide.Confirm: "", decide.ConfirmDeparture: "", "": "",
	} {
		dynamic, metadata := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme()), metadatafake.NewSimpleMetadataClient(runtime.NewScheme())
		dynamic.PrependReactor("delete", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, nil })
		metadata.PrependReactor("list", VolumeClaims.Resource, func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, &metav1.List{Items: []runtime.RawExtension{{Object: &metav1.PartialObjectMetadata{}}}}, nil
		})
		client := &Client{Dynamic: dynamic, Metadata: metadata}
		for _, object := range []Object{client.Object(claimKind, place, "data"), client.Namespace(place, Proof{})} {
			for _, confirmed := range []bool{false, true} {
				dynamic.ClearActions()
				_, err := object.Delete(t.Context(), decide.Decision{Action: action, Copy: &decide.Copy{}, Stored: &records.Record{ClaimDeleted: confirmed}})
				if got := len(dynamic.Actions()) > 0; got != (object.kind.Kind == destroys && (confirmed || object.kind == NamespaceKind)) {
					t.Errorf("%q on a %s, confirmed %t: deleted is %t, with the error %v", action, object.kind.Kind, confirmed, got, err)
				}
			}
		}
	}
}
