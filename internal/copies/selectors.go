package copies

import (
	"maps"
	"slices"

	"github.com/kcp-dev/logicalcluster/v3"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/naming"
	"github.com/landfall-project/landfall/placement"
)

// A tenant's namespace selector becomes two. One reads the tenant's labels under their private keys,
// and matches only in its workspace. The other is as it was written, and matches only what no syncer has made.

// MaxNamespaceLabels is how many labels a tenant's namespace can have.
const MaxNamespaceLabels = 1000

const (
	// workspaceLabel is on every namespace, with a digest of its workspace.
	workspaceLabel = "workload.kcp.io/workspace"
	selectorField  = "namespaceSelector"
	listField      = "namespaces"
)

// privateKey is one that neither the operator's selectors nor another workspace's can mean.
func privateKey(workspace logicalcluster.Name, key string) string {
	return "labels.workload.kcp.io/" + digest.Of(16, workspace.String(), key)
}

func workspaceValue(workspace logicalcluster.Name) string { return digest.Of(16, workspace.String()) }

func privateLabels(origin Origin, tenantLabels map[string]string) labels.Set {
	private := labels.Set{workspaceLabel: workspaceValue(origin.Workspace)}
	for key, value := range labels.Merge(tenantLabels, labels.Set{corev1.LabelMetadataName: origin.Namespace}) {
		if !placement.IsBookkeeping(key) {
			private[privateKey(origin.Workspace, key)] = value
		}
	}
	return private
}

// IsSelectable is false for a namespace as release 230b740 made it, which no translated selector matches.
func IsSelectable(namespace metav1.Object) bool { return namespace.GetLabels()[workspaceLabel] != "" }

func ofWorkspace(workspace logicalcluster.Name, selector *metav1.LabelSelector) *metav1.LabelSelector {
	own := &metav1.LabelSelector{MatchLabels: map[string]string{workspaceLabel: workspaceValue(workspace)}}
	// A tenant who knows a namespace's hashed name can select it by that.
	translate := func(key string, values ...string) string {
		if key == corev1.LabelMetadataName && len(values) > 0 && !slices.ContainsFunc(values, func(name string) bool { return !naming.IsHashed(name) }) {
			return key
		}
		return privateKey(workspace, key)
	}
	for key, value := range selector.MatchLabels {
		own.MatchLabels[translate(key, value)] = value
	}
	for _, requirement := range selector.MatchExpressions {
		requirement.Key = translate(requirement.Key, requirement.Values...)
		own.MatchExpressions = append(own.MatchExpressions, requirement)
	}
	return own
}

func ofCluster(selector *metav1.LabelSelector) *metav1.LabelSelector {
	theirs := selector.DeepCopy()
	theirs.MatchExpressions = append(theirs.MatchExpressions, metav1.LabelSelectorRequirement{Key: OwnerLabel, Operator: metav1.LabelSelectorOpDoesNotExist})
	return theirs
}

// selectorOf returns nil if there is nothing to translate: an empty selector
// means every namespace on both sides, and an invalid one is the cluster's to refuse.
func selectorOf(holder map[string]any) *metav1.LabelSelector {
	content, _ := holder[selectorField].(map[string]any)
	selector := &metav1.LabelSelector{}
	if len(content) == 0 || runtime.DefaultUnstructuredConverter.FromUnstructuredWithValidation(content, selector, true) != nil {
		return nil
	}
	if parsed, err := metav1.LabelSelectorAsSelector(selector); err != nil || parsed.Empty() {
		return nil
	}
	return selector
}

func setSelector(holder map[string]any, selector *metav1.LabelSelector) map[string]any {
	holder[selectorField], _ = runtime.DefaultUnstructuredConverter.ToUnstructured(selector) // Strings always convert.
	return holder
}

// eachPeerList visits each rule of a NetworkPolicy, with the field that has its peers.
func eachPeerList(object *unstructured.Unstructured, visit func(rule map[string]any, field string)) {
	if object.GroupVersionKind().GroupKind() != NetworkPolicyKind {
		return
	}
	spec, _ := object.Object["spec"].(map[string]any)
	for direction, field := range map[string]string{"ingress": "from", "egress": "to"} {
		for _, rule := range asObjects(spec[direction]) {
			visit(rule, field)
		}
	}
}

// affinityTerms finds pods' terms at any depth, since custom kinds embed them too.
func affinityTerms(value any) (terms []map[string]any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			terms = append(terms, affinityTerms(item)...)
		}
	case map[string]any:
		for name, field := range value {
			affinity, _ := field.(map[string]any)
			if name != "podAffinity" && name != "podAntiAffinity" {
				terms = append(terms, affinityTerms(field)...)
				continue
			}
			terms = append(terms, asObjects(affinity["requiredDuringSchedulingIgnoredDuringExecution"])...)
			for _, weighted := range asObjects(affinity["preferredDuringSchedulingIgnoredDuringExecution"]) {
				if term, found := weighted["podAffinityTerm"].(map[string]any); found {
					terms = append(terms, term)
				}
			}
		}
	}
	return terms
}

// SelectsNamespaces reports whether TranslateSelectors has work to do on an object.
func SelectsNamespaces(object *unstructured.Unstructured) bool {
	holders := affinityTerms(object.Object["spec"])
	eachPeerList(object, func(rule map[string]any, field string) { holders = append(holders, asObjects(rule[field])...) })
	return slices.ContainsFunc(holders, func(holder map[string]any) bool {
		names, _ := holder[listField].([]any)
		return len(names) > 0 || selectorOf(holder) != nil
	})
}

// Cluster is what a translation needs to know of one.
type Cluster struct {
	// Live is the copy as it is there, or nil.
	Live *unstructured.Unstructured
	// Namespaces returns, in order, the names of those that match a valid selector.
	Namespaces func(*metav1.LabelSelector) ([]string, error)
}

// TranslateSelectors makes a copy's NetworkPolicy peers and affinity terms select what they did in the workspace.
func (o Owner) TranslateSelectors(copied *unstructured.Unstructured, place Place, cluster Cluster) error {
	eachPeerList(copied, func(rule map[string]any, field string) {
		// New peers go last, so that a refusal names the index that the tenant wrote.
		for _, peer := range asObjects(rule[field]) {
			if selector := selectorOf(peer); selector != nil {
				rule[field] = append(rule[field].([]any), setSelector(maps.Clone(peer), ofWorkspace(place.Workspace, selector)))
				setSelector(peer, ofCluster(selector))
			}
		}
	})
	for _, term := range affinityTerms(copied.Object["spec"]) {
		if err := o.translateTerm(term, place, cluster); err != nil {
			return err
		}
	}
	return nil
}

// translateTerm changes a term only when its tenant does, since that replaces its pods. So it gives a name in both
// its forms. A term has only one selector, so the cluster's own namespaces that match are listed by name, once.
func (o Owner) translateTerm(term map[string]any, place Place, cluster Cluster) error {
	written, selector := namesOf(term), selectorOf(term)
	// A Job's template cannot change, even if release 230b740 has applied it as it was.
	if rest, found := cluster.namesAfter(written, selector); found && len(rest) == 0 && cluster.Live.GroupVersionKind().GroupKind() == JobKind {
		return nil
	}
	names := slices.Clone(written)
	for _, name := range written {
		if name != place.Name {
			names = append(names, o.Namespace(Origin{place.Workspace, name}))
		}
	}
	if selector != nil {
		own := ofWorkspace(place.Workspace, selector)
		theirs, found := cluster.namesAfter(names, own)
		// One of the tenant's would be left from a longer list.
		if !found || slices.Contains(theirs, place.Name) || slices.ContainsFunc(theirs, naming.IsHashed) {
			var err error
			if theirs, err = cluster.Namespaces(ofCluster(selector)); err != nil {
				return err
			}
		}
		names = append(names, theirs...)
		setSelector(term, own)
	}
	if len(names) == len(written) {
		return nil
	}
	return unstructured.SetNestedStringSlice(term, names, listField)
}

func namesOf(term map[string]any) []string {
	names, _, _ := unstructured.NestedStringSlice(term, listField)
	return names
}

// namesAfter finds the live term with the shortest list that has this selector and starts with these names, and returns the rest of that list.
func (c Cluster) namesAfter(start []string, selector *metav1.LabelSelector) (rest []string, found bool) {
	if c.Live == nil {
		return nil, false
	}
	for _, term := range affinityTerms(c.Live.Object["spec"]) {
		names := namesOf(term)
		if len(names) >= len(start) && slices.Equal(names[:len(start)], start) && equality.Semantic.DeepEqual(selectorOf(term), selector) &&
			(!found || len(names)-len(start) < len(rest)) {
			rest, found = names[len(start):], true
		}
	}
	return rest, found
}
