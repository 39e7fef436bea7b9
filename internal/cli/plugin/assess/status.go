package assess

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/progress"
	"github.com/landfall-project/landfall/internal/selection"
)

// Status is what became of the objects of a workspace.
type Status struct {
	// Namespace is the one namespace that it covers, or empty for all.
	Namespace string
	// Single is true if it is about one object.
	Single     bool
	Placements []Placement
	// Recorded is the targets that are known from records alone.
	Recorded []Target
	Omitted  []Omission
	// RecordsOnly, Forbidden, Unchecked and Behind are the snapshot's.
	RecordsOnly bool
	Forbidden   []string
	Unchecked   []string
	Behind      string
}

// Placement is one Placement's part of a Status.
type Placement struct {
	Name string
	// Ready is judged from the records, so it does not trail an edit as the hub's condition does.
	Ready metav1.ConditionStatus
	// Cause says why Ready is not True, unless the items do.
	Cause *Cause
	Notes []Cause
	// Warning is the message of the hub's condition. It can be about any object, so a narrowed Status has none.
	Warning string
	Targets []Target
}

// Target is the items on one target. One with no name holds objects that have no record yet.
type Target struct {
	Name        string
	Role        scheduling.Role
	Unreachable *Cause
	Items       []Item
	Quotas      []Quota
}

// StatusOf reports on a Placement, on one object, or, for the zero Ref, on everything.
func StatusOf(s *snapshot.Snapshot, subject snapshot.Ref) (Status, error) {
	v := newView(s)
	status := Status{Namespace: s.Namespace, RecordsOnly: s.RecordsOnly, Forbidden: s.Forbidden, Unchecked: s.Unchecked, Behind: s.Behind}
	refs, placements := slices.Clone(v.covered), v.placements
	single := subject != snapshot.Ref{} && subject.GroupKind != snapshot.PlacementKind
	switch {
	case single:
		if err := v.findable(subject); err != nil {
			return status, err
		}
		refs, status.Single = []snapshot.Ref{subject}, true
		if _, excluded := v.excluded(subject); excluded && v.records[subject] == nil {
			placements = nil
		}
	case subject.Name != "" && !v.RecordsOnly:
		p, found := v.placementNamed(subject.Name)
		if !found {
			return status, fmt.Errorf("%s does not exist", subject)
		}
		placements = []parsedPlacement{p}
		refs = slices.DeleteFunc(refs, func(ref snapshot.Ref) bool { return !v.concerns(p, ref) })
	}
	for _, p := range placements {
		narrowed := single || s.Namespace != ""
		if !narrowed || p.Name == subject.Name && !single || slices.ContainsFunc(refs, func(ref snapshot.Ref) bool { return v.concerns(p, ref) }) {
			result := v.placementStatus(p, refs)
			if !narrowed {
				result.Warning = p.warning()
			}
			status.Placements = append(status.Placements, result)
		}
	}
	status.Recorded = v.recordedTargets(refs)
	status.Omitted = v.omissions(refs, single)
	return status, nil
}

// findable says why there is nothing to tell about an object, if so.
func (v *view) findable(ref snapshot.Ref) error {
	_, exists := v.Objects[ref]
	switch {
	case v.records[ref] != nil || !v.copied(ref):
		return nil
	case !v.Sees(ref):
		return fmt.Errorf("you may not read %s, and no record of it is visible", ref)
	case !exists:
		return fmt.Errorf("%s does not exist", ref)
	}
	return nil
}

// concerns reports whether a Placement selects an object's namespace, or is still removing the object.
func (v *view) concerns(p parsedPlacement, ref snapshot.Ref) bool {
	return v.selects(p, ref.Home()) || slices.ContainsFunc(p.Status.Targets, func(target scheduling.TargetStatus) bool {
		_, reported := v.item(p, target, ref)
		return reported
	})
}

func (v *view) placementStatus(p parsedPlacement, refs []snapshot.Ref) Placement {
	result := Placement{Name: p.Name, Notes: p.notes()}
	var active []Item
	for _, entry := range p.Status.Targets {
		target := Target{Name: entry.Name, Role: entry.Role, Unreachable: unreachable(entry)}
		for _, ref := range refs {
			if item, reported := v.item(p, entry, ref); reported {
				target.Items = append(target.Items, item)
			}
		}
		if entry.Role == scheduling.RoleActive {
			active = append(active, target.Items...)
		}
		target.Quotas = v.quotas(target, entry.UID)
		result.Targets = append(result.Targets, target)
	}
	cause, scheduled := p.obstacle()
	synced := progress.Synced(Count(active))
	// The targets of an unanswered spec are those of an earlier one, and so are their failures.
	if !p.current() || synced == metav1.ConditionTrue && (cause != nil || v.Behind != "") {
		synced = metav1.ConditionUnknown
	}
	ready, stage := progress.Ready(scheduled, synced, v.selectsAny(p))
	if stage == progress.Selecting {
		cause = &Cause{scheduling.ReasonNamespaceNoMatch, v.noNamespace()}
	}
	result.Ready, result.Cause = ready, cause
	return result
}

// selectsAny reports whether a Placement selects one of the namespaces that the snapshot covers.
func (v *view) selectsAny(p parsedPlacement) bool {
	for ref := range v.Objects {
		if ref.GroupKind == snapshot.NamespaceKind && v.Covers(ref.Name) && v.selects(p, ref.Name) {
			return true
		}
	}
	return false
}

func (v *view) noNamespace() string {
	if v.Namespace != "" {
		return "it does not select the namespace " + v.Namespace
	}
	return "it selects no namespace"
}

// recordedTargets returns the items that no visible Placement accounts for.
func (v *view) recordedTargets(refs []snapshot.Ref) []Target {
	var items []Item
	for _, ref := range refs {
		if v.RecordsOnly {
			items = append(items, v.recorded(ref)...)
			continue
		}
		for _, record := range v.records[ref] {
			if !slices.ContainsFunc(v.placements, func(p parsedPlacement) bool { return selection.Lists(p.Placement, record.Target.UID) }) {
				// No Placement vouches for this target, so its record is only the last known.
				items = append(items, judge(ref, record.Target.Name, "", &record.Status, progress.Target{}))
			}
		}
	}
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(a.Target, b.Target) })
	var targets []Target
	for _, item := range items {
		if len(targets) == 0 || targets[len(targets)-1].Name != item.Target {
			targets = append(targets, Target{Name: item.Target})
		}
		last := &targets[len(targets)-1]
		last.Items = append(last.Items, item)
	}
	return targets
}
