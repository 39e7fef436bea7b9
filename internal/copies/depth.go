package copies

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// maxDepth is far below the depth at which a cluster would store a copy, and then
// fail every list of its kind, for all tenants and the cluster's own controllers.
const maxDepth = 1000

// CheckDepth refuses an object that is nested too deeply to be copied.
func CheckDepth(source *unstructured.Unstructured) error {
	if isDeeperThan(maxDepth, source.Object) {
		return fmt.Errorf("the object is nested more than %d levels deep", maxDepth)
	}
	return nil
}

func isDeeperThan(levels int, value any) bool {
	switch value := value.(type) {
	case map[string]any:
		for _, field := range value {
			if levels == 0 || isDeeperThan(levels-1, field) {
				return true
			}
		}
	case []any:
		return slices.ContainsFunc(value, func(item any) bool { return levels == 0 || isDeeperThan(levels-1, item) })
	}
	return false
}
