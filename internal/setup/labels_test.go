package setup

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLabelChanges(t *testing.T) {
	changes, err := ParseLabelChanges([]string{"region=east", "empty=", "old-"})
	if err != nil {
		t.Fatal(err)
	}
	got := changes.applyTo(map[string]string{"region": "west", "old": "x", "kept": "y"})
	if diff := cmp.Diff(map[string]string{"region": "east", "empty": "", "kept": "y"}, got); diff != "" {
		t.Errorf("labels (-want +got):\n%s", diff)
	}
	for _, bad := range []string{"region", "=east", "a b=c", "a=b c", "-", podSecurityLabel + "=strict"} {
		if _, err := ParseLabelChanges([]string{bad}); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}
