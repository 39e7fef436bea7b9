package hostnames

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/naming"
	"github.com/landfall-project/landfall/internal/redact"
)

// mostWarnings leaves room on a record for the cluster's own.
const mostWarnings = 4

// Fate is what becomes of a namespace's name on a cluster.
type Fate int

// The fates.
const (
	// Unchanged means that it keeps its name, or that the workspace has no such namespace.
	Unchanged Fate = iota
	// Hashed means that it has another name, as it would not under original naming.
	Hashed
	// Reserved means that it has another name under either naming.
	Reserved
	// Elsewhere means that it does not run on the cluster.
	Elsewhere
	// Taken means that it does not run, since someone else has its name there.
	Taken
)

// Workspace is an object's, as one cluster has it.
type Workspace interface {
	Fate(namespace string) Fate
	HasService(namespace, name string) bool
}

// Warnings says which names in an object will not resolve, and what to do. None quotes a value.
func Warnings(object *unstructured.Unstructured, workspace Workspace) []string {
	isSecret := object.GroupVersionKind().GroupKind() == copies.SecretKind
	fields := map[name]string{}
	eachName(object, func(path []string, found name) {
		if workspace.Fate(found.namespace) == Unchanged {
			return
		}
		exists := workspace.HasService(found.namespace, found.service)
		// The cluster has a system namespace too, and charts are full of examples in default.
		if !exists && (!found.certain || naming.IsSystem(found.namespace)) {
			return
		}
		if found.certain = false; isSecret || !exists {
			found.service = "" // It may be part of a secret.
		}
		field := strings.ReplaceAll(strings.Join(path, "."), ".[", "[")
		fields[found] = min(cmp.Or(fields[found], field), field)
	})
	names := slices.SortedFunc(maps.Keys(fields), func(a, b name) int {
		return cmp.Or(cmp.Compare(fields[a], fields[b]), cmp.Compare(a.namespace, b.namespace), cmp.Compare(a.service, b.service))
	})
	var warnings []string
	for _, found := range names[:min(len(names), mostWarnings)] {
		warnings = append(warnings, found.warning(fields[found], workspace.Fate(found.namespace), found.namespace == object.GetNamespace()))
	}
	if more := len(names) - mostWarnings; more > 0 {
		warnings[mostWarnings-1] += fmt.Sprintf(". The object has %d more of these", more)
	}
	return warnings
}

func (n name) warning(field string, fate Fate, isOwn bool) string {
	const longestField = 256
	service := "a Service"
	if n.service != "" {
		service = "the Service " + n.service
	}
	why, advice := "has another name on the cluster", "place the namespace on a target that keeps original names, which your operator can set up"
	switch fate {
	case Reserved:
		advice = "move the Service to a namespace whose name is not reserved, on a target that keeps original names"
	case Elsewhere:
		why, advice = "does not run on this cluster", "place both namespaces on one target that keeps original names, or use an outside address"
	case Taken:
		why, advice = "is someone else's on the cluster, whose Service may answer in its place", "give yours another name, or another target"
	default:
	}
	if isOwn {
		advice = "use the Service's name alone, or " + advice
	}
	return fmt.Sprintf("%s names %s in the namespace %s. That name will not resolve to it, since the namespace %s: %s",
		redact.Fit(field, longestField), service, n.namespace, why, advice)
}
