package kcp

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/kcp-dev/logicalcluster/v3"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func TestNotesSettleInOneWrite(t *testing.T) {
	long := "root:" + strings.Repeat("a:", maxPathBytes) + "a"
	for name, test := range map[string]struct {
		stored, wanted, read string
		writes               bool
	}{
		"in order":                  {"root:shop", "root:shop", "root:shop", false},
		"from an earlier hub":       {"", "root:shop", "", true},
		"changed by the tenant":     {"root:bank", "root:shop", "root:bank", true},
		"no path at all":            {"a\nlevel=ERROR", "root:shop", "", true},
		"the hub does not know it":  {"root:shop", "", "root:shop", false},
		"too long to be in the log": {long, long, "", false},
	} {
		t.Run(name, func(t *testing.T) {
			annotations := map[string]string{placementsAnnotation: "digest", pathAnnotation: test.stored}
			read := func() *Binding {
				object := &unstructured.Unstructured{}
				object.SetAnnotations(annotations)
				return BindingFrom(object)
			}
			notes, before := Notes{"digest", logicalcluster.NewPath(test.wanted)}, read()
			notes.addTo(annotations)
			if diff := cmp.Diff([]any{test.read, test.writes, true}, []any{before.WorkspacePath.String(), !before.HasNotes(notes), read().HasNotes(notes)}); diff != "" {
				t.Error(diff)
			}
		})
	}
}
