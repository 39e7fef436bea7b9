package leftover

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/digest"
)

// Probe returns the object whose dry run shows what a fresh create gives. The
// copy's name is taken, so it has another. That starts alike and is as long, which
// keeps it within the rules for names.
func Probe(desired *unstructured.Unstructured, copied types.UID) *unstructured.Unstructured {
	const suffix = 8
	probe, taken := desired.DeepCopy(), desired.GetName()
	probe.SetName(taken[:max(len(taken)-suffix, min(len(taken), suffix))] + digest.Of(suffix, string(copied)))
	if probe.GroupVersionKind().GroupKind() == serviceKind {
		dropAllocations(probe)
	}
	return probe
}

// Fresh returns the answer to a Probe as it would be for the copy's own name and UID.
func (e Edit) Fresh(answer *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	renames := []string{answer.GetName(), e.Live.GetName()}
	if answer.GetUID() != "" {
		renames = append(renames, string(answer.GetUID()), string(e.Live.GetUID()))
	}
	fresh := &unstructured.Unstructured{}
	encoded, err := answer.MarshalJSON()
	if err == nil {
		err = fresh.UnmarshalJSON([]byte(strings.NewReplacer(renames...).Replace(string(encoded))))
	}
	if err != nil {
		return nil, fmt.Errorf("renaming the result of a dry run: %w", err)
	}
	return fresh, nil
}
