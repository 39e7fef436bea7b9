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
)

func TestOnlyEvidenceDestroysAVolume(t *testing.T) {
	origin := copies.Origin{Workspace: "tenant", Namespace: "shop"}
	claimKind := provider.Kind{Version: "v1", Resource: VolumeClaims.Resource, Kind: copies.ClaimKind.Kind}
	for action, want := range map[decide.Action]bool{
		decide.DeleteIfGone: true, decide.DeleteWithVolumes: true,
		decide.Delete: false, decide.Apply: false, decide.Confirm: false, decide.ConfirmDeparture: false, "": false,
	} {
		dynamic, metadata := dynamicfake.NewSimpleDynamicClient(runtime.NewScheme()), metadatafake.NewSimpleMetadataClient(runtime.NewScheme())
		dynamic.PrependReactor("delete", "*", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, nil })
		metadata.PrependReactor("list", VolumeClaims.Resource, func(clienttesting.Action) (bool, runtime.Object, error) {
			return true, &metav1.List{Items: []runtime.RawExtension{{Object: &metav1.PartialObjectMetadata{}}}}, nil
		})
		client := &Client{Dynamic: dynamic, Metadata: metadata}
		for _, object := range []Object{client.Object(claimKind, origin, "data"), client.Namespace(origin)} {
			dynamic.ClearActions()
			_, err := object.Delete(t.Context(), decide.Decision{Action: action, Copy: &decide.Copy{}})
			if got := len(dynamic.Actions()) > 0; got != want {
				t.Errorf("%q on a %s: deleted is %t, with the error %v", action, object.kind.Kind, got, err)
			}
		}
	}
}
