package setup

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

// LabelChanges sets some labels and removes others. The rest stay.
type LabelChanges struct {
	set    map[string]string
	remove []string
}

// ParseLabelChanges reads "key=value" and "key-", as "kubectl label" does.
func ParseLabelChanges(changes []string) (LabelChanges, error) {
	parsed := LabelChanges{set: map[string]string{}}
	for _, change := range changes {
		key, value, sets := strings.Cut(change, "=")
		if sets {
			parsed.set[key] = value
		} else {
			var removes bool
			if key, removes = strings.CutSuffix(change, "-"); !removes {
				return LabelChanges{}, fmt.Errorf("%q is not a label: write key=value, or key- to remove one", change)
			}
			parsed.remove = append(parsed.remove, key)
		}
		if problems := slices.Concat(validation.IsQualifiedName(key), validation.IsValidLabelValue(value)); len(problems) > 0 {
			return LabelChanges{}, fmt.Errorf("%q is not a label: %s", change, problems[0])
		}
		if sets && key == podSecurityLabel && !slices.Contains([]string{"privileged", "baseline", "restricted"}, value) {
			return LabelChanges{}, fmt.Errorf("%q names no PodSecurity level: use privileged, baseline or restricted", change)
		}
	}
	return parsed, nil
}

func (c LabelChanges) applyTo(present map[string]string) map[string]string {
	changed := labels.Merge(present, c.set)
	for _, key := range c.remove {
		delete(changed, key)
	}
	return changed
}
