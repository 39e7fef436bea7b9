package listguard

import (
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/landfall-project/landfall/internal/builtin"
)

// maxDepth is how many levels of objects within an item are compared. CEL has no
// recursion, so any difference below that counts as a loss.
const maxDepth = 4

// variables returns the steps of the decision, in the CEL of Kubernetes 1.31.
func variables() []admissionv1.Variable {
	return []admissionv1.Variable{
		{Name: "manager", Expression: `request.?options.?fieldManager.orValue('')`},
		// These send differences, unless they apply server-side.
		{Name: "sendsDifferences", Expression: `variables.manager in ['kubectl-client-side-apply', 'kubectl-edit', 'kubectl-set', 'helm', 'argocd-controller']`},
		{Name: "merged", Expression: `object.metadata.?managedFields.orValue([]).exists(e, e.?manager.orValue('') == '` + MergedBy + `')`},
		{Name: "entries", Expression: entriesOf("object")},
		{Name: "oldEntries", Expression: entriesOf("oldObject")},
		// kubectl rollout undo replaces the whole template. It names no manager, so its entry gets the program's name.
		{Name: "undoes", Expression: `variables.manager == '' && object.metadata.?managedFields.orValue([]).exists(e,
  e.?manager.orValue('') == 'kubectl' && e.operation == 'Update' && !has(e.subresource) &&
  !oldObject.metadata.?managedFields.orValue([]).exists(o, o.?manager == e.?manager && o.operation == 'Update' && o.?time == e.?time))`},
		// A server-side apply stamps its entry with the time. That has whole seconds, so
		// a manager that only ever applies is also believed if no update has left a trace.
		{Name: "writesWholeLists", Expression: `variables.manager in ['kubectl-replace', 'kubectl-rollout'] || variables.undoes ||
  variables.entries.exists(e, e.operation == 'Apply' && (
    !variables.oldEntries.exists(o, o.operation == 'Apply' && o.?time == e.?time) ||
    !variables.sendsDifferences && variables.entries.all(u, u.operation == 'Apply' || u in variables.oldEntries)))`},
		{Name: "lists", Expression: listTable()},
		{Name: "changed", Expression: `variables.lists.filter(l, type(l.before) == list && type(l.after) == list && l.before != l.after)`},
		// People write "kubectl patch" by hand, and can repeat a value in a patch that was to merge.
		{Name: "damaged", Expression: fmt.Sprintf(`variables.changed.filter(l, l.key == '' ?
  (variables.manager == 'kubectl-patch' && l.after.exists(b, !(b in l.before)) || !l.after.exists(b, b in l.before) && size(l.after) > 0) && l.before.exists(a, !(a in l.after)) :
  (variables.manager == 'kubectl-patch' || !%s) && %s)`, repeats(), losesItems("l.before", "l.after", "l.key", 0))},
	}
}

func entriesOf(object string) string {
	return object + `.metadata.?managedFields.orValue([]).filter(e, e.?manager.orValue('') == variables.manager && !has(e.subresource))`
}

// listTable gives each merged list before and after the write. One that is absent is null.
func listTable() string {
	var rows []string
	for _, list := range builtin.MergedLists() {
		var nested []string
		for _, inner := range list.Nested {
			if !strings.Contains(inner.Path, ".") {
				nested = append(nested, fmt.Sprintf("'%s': '%s'", inner.Path, inner.Key))
			}
		}
		path := strings.ReplaceAll("."+list.Path, ".", ".?")
		rows = append(rows, fmt.Sprintf(`{'path': dyn('%s'), 'key': dyn('%s'), 'nested': dyn({%s}), 'before': dyn(oldObject%s.orValue(null)), 'after': dyn(object%[4]s.orValue(null))}`,
			list.Path, list.Key, strings.Join(nested, ", "), path))
	}
	return "[\n  " + strings.Join(rows, ",\n  ") + "\n]"
}

// sameItem compares keys. A port's protocol is a second key, which kcp fills in.
func sameItem(a, b, key string) string {
	return fmt.Sprintf("%s[?%[3]s] == %[2]s[?%[3]s] && %[1]s.?protocol == %[2]s.?protocol", a, b, key)
}

func isKey(field, key string) string {
	return fmt.Sprintf("(%s == %s || %[1]s == 'protocol')", field, key)
}

// repeats holds if an item has a value that it had before. A list does not count:
// what a deletion leaves of one can equal it. Nor does an object in a difference,
// which sends a null again each time, for kcp to give it the same default.
func repeats() string {
	return fmt.Sprintf(`l.after.exists(b, l.before.exists(a, %s && b.exists(k, !%s && b[k] != null && type(b[k]) != list && !(variables.sendsDifferences && type(b[k]) == map) && k in a && a[k] == b[k])))`,
		sameItem("a", "b", "l.key"), isKey("k", "l.key"))
}

// losesItems holds if an item is gone or has lost something. In a difference, an
// item that is only its key is one that was to be deleted, and was not.
func losesItems(before, after, key string, depth int) string {
	a, b, k := fmt.Sprint("a", depth), fmt.Sprint("b", depth), fmt.Sprint("j", depth)
	return fmt.Sprintf("%s.exists(%s, !%s.exists(%s, %s && !(variables.sendsDifferences && %[4]s.all(%[6]s, %s)) && !%s))",
		before, a, after, b, sameItem(a, b, key), k, isKey(k, key), losesFields(a, b, depth))
}

// losesFields holds if an object has lost a field. One that is now null was removed on purpose.
// Empty resources, which kubectl create writes, mean nothing; other empty objects, such as emptyDir, do.
func losesFields(before, after string, depth int) string {
	if depth == maxDepth {
		return fmt.Sprintf("(%s != %s)", before, after)
	}
	k := fmt.Sprint("k", depth)
	a, b := before+"["+k+"]", after+"["+k+"]"
	within := fmt.Sprintf("type(%s) == map && type(%s) == map && %s", a, b, losesFields(a, b, depth+1))
	if depth > 0 {
		// The null that was to delete a key of a map has become the zero value.
		within += fmt.Sprintf(" || variables.sendsDifferences && %s in ['', '0'] && %[1]s != %s", b, a)
	} else {
		within += fmt.Sprintf(" || %s in l.nested && %s != null && %s", k, b, losesItems(a, b, "l.nested["+k+"]", depth+1))
	}
	return fmt.Sprintf("%s.exists(%s, %s != null && !(%[2]s == 'resources' && %[3]s == {}) && (!(%[2]s in %[4]s) || %s))", before, k, a, after, within)
}
