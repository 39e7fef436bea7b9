package bind

import (
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
)

func TestSelectorsKeepTheirMeaning(t *testing.T) {
	for text, want := range map[string]string{
		"a=1":                "a=1",
		"a==1, b!=2":         "a=1,b notin (2)",
		"a=1,a=2":            "a=1,a in (2)",
		"a in (2,1),b,!c":    "a in (1,2),b,!c",
		"example.com/tier=x": "example.com/tier=x",
		" ":                  "<none>",
	} {
		selector, err := parseSelector(text)
		if got := metav1.FormatLabelSelector(selector); err != nil || got != want {
			t.Errorf("parseSelector(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"a>1", "a in (", "a=b c"} {
		if _, err := parseSelector(text); err == nil {
			t.Errorf("parseSelector(%q) gave no error", text)
		}
	}
}

func TestEditChangesOnlyWhatIsSet(t *testing.T) {
	prod := metav1.LabelSelector{MatchLabels: map[string]string{"env": "prod"}}
	spec := scheduling.PlacementSpec{LocationSelectors: []metav1.LabelSelector{prod}, NamespaceSelector: &prod, LocationWorkspace: "root:other"}
	var edit Edit
	if err := edit.SetLocationSelectors([]string{"region=east", ""}); err != nil {
		t.Fatal(err)
	}
	edit.apply(&spec)
	if diff := cmp.Diff(scheduling.PlacementSpec{NamespaceSelector: &prod, LocationWorkspace: "root:other"}, spec); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
