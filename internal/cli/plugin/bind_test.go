package plugin

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

func TestEditChangesOnlyWhatIsSet(t *testing.T) {
	prod := metav1.LabelSelector{MatchLabels: map[string]string{"env": "prod"}}
	spec := scheduling.PlacementSpec{LocationSelectors: []metav1.LabelSelector{prod}, NamespaceSelector: &prod, LocationWorkspace: "root:other"}
	flags := bindFlags{name: "default", locationSelectors: []string{"region=east", ""}, timeout: time.Minute}
	request, err := flags.request(nil, func(flag string) bool { return flag == "location-selector" })
	if err != nil {
		t.Fatal(err)
	}
	request.Placement.Change(&spec)
	if diff := cmp.Diff(scheduling.PlacementSpec{NamespaceSelector: &prod, LocationWorkspace: "root:other"}, spec); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
