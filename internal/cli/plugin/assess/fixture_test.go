package assess

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/catalog"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/records"
)

var (
	shop      = snapshot.NamespaceRef("shop")
	web       = snapshot.Ref{GroupKind: schema.GroupKind{Group: "apps", Kind: "Deployment"}, Namespace: "shop", Name: "web"}
	settings  = snapshot.Ref{GroupKind: schema.GroupKind{Kind: "ConfigMap"}, Namespace: "shop", Name: "settings"}
	widget    = snapshot.Ref{GroupKind: schema.GroupKind{Group: "example.com", Kind: "Widget"}, Namespace: "shop", Name: "w"}
	byDefault = snapshot.Ref{GroupKind: snapshot.PlacementKind, Name: "default"}
)

type change func(*snapshot.Snapshot)

// workspace is one Placement on east, with shop, web and settings synced and healthy at "r1", and then changed.
func workspace(changes ...change) *snapshot.Snapshot {
	s := &snapshot.Snapshot{
		Kinds: catalog.Catalog{
			{GroupKind: web.GroupKind, Sync: catalog.Synced},
			{GroupKind: settings.GroupKind, Sync: catalog.Synced},
			{GroupKind: widget.GroupKind, Sync: catalog.Unsynced},
		},
		Placements: []*scheduling.Placement{placed("default", "east")},
		Objects:    map[snapshot.Ref]snapshot.Object{},
		Read:       map[snapshot.Ref]bool{{GroupKind: widget.GroupKind}: true},
	}
	for _, ref := range []snapshot.Ref{shop, web, settings} {
		s.Read[snapshot.Ref{GroupKind: ref.GroupKind}] = true
		s.Objects[ref] = snapshot.Object{Revision: "r1", Labels: map[string]string{"name": ref.Name}}
		recorded(ref, "east", synced("r1"))(s)
	}
	for _, c := range changes {
		c(s)
	}
	return s
}

func placed(name, target string) *scheduling.Placement {
	return &scheduling.Placement{
		ObjectMeta: metav1.ObjectMeta{Name: name, Generation: 1},
		Status: scheduling.PlacementStatus{
			ObservedGeneration: 1,
			NamespaceSelector:  &metav1.LabelSelector{},
			Conditions:         []metav1.Condition{{Type: scheduling.ConditionScheduled, Status: metav1.ConditionTrue}},
			Targets:            []scheduling.TargetStatus{entry(target, scheduling.RoleActive)},
		},
	}
}

func entry(name string, role scheduling.Role) scheduling.TargetStatus {
	reachable := metav1.Condition{Type: scheduling.ConditionReachable, Status: metav1.ConditionTrue}
	return scheduling.TargetStatus{Name: name, UID: types.UID(name), Role: role, Conditions: []metav1.Condition{reachable}}
}

func synced(revision workload.Revision) workload.RecordStatus {
	return withHealth(revision, workload.HealthCurrent)
}

func withHealth(revision workload.Revision, health workload.HealthStatus) workload.RecordStatus {
	return workload.RecordStatus{State: workload.StateSynced, ObservedRevision: revision, Health: &workload.Health{Status: health}}
}

func failed(revision workload.Revision, operation workload.Operation, actor workload.Actor) workload.RecordStatus {
	return workload.RecordStatus{
		State:            workload.StateFailed,
		ObservedRevision: revision,
		Error:            &workload.SyncError{Operation: operation, Reason: workload.ReasonInvalid, Actor: actor},
	}
}

func invalid(revision workload.Revision) workload.RecordStatus {
	return failed(revision, workload.OperationUpdate, workload.ActorUser)
}

func inState(state workload.State, status workload.RecordStatus) workload.RecordStatus {
	status.State = state
	return status
}

func answering(token string, status workload.RecordStatus) workload.RecordStatus {
	status.RetryToken = token
	return status
}

func recorded(ref snapshot.Ref, target string, status workload.RecordStatus) change {
	return func(s *snapshot.Snapshot) {
		unrecorded(ref, target)(s)
		s.Records = append(s.Records, &records.Record{Status: status, RecordSpec: workload.RecordSpec{
			Object: workload.ObjectReference{Group: ref.Group, Kind: ref.Kind, Namespace: ref.Namespace, Name: ref.Name},
			Target: workload.TargetReference{Name: target, UID: types.UID(target)},
		}})
	}
}

func unrecorded(ref snapshot.Ref, target string) change {
	return func(s *snapshot.Snapshot) {
		s.Records = slices.DeleteFunc(s.Records, func(r *records.Record) bool { return snapshot.RefOf(r.Object) == ref && r.Target.Name == target })
	}
}

func object(ref snapshot.Ref, o snapshot.Object) change {
	return func(s *snapshot.Snapshot) { s.Objects[ref] = o }
}

func edited(ref snapshot.Ref) change { return object(ref, snapshot.Object{Revision: "r2"}) }

func deleted(ref snapshot.Ref) change { return func(s *snapshot.Snapshot) { delete(s.Objects, ref) } }

func unreadable(ref snapshot.Ref) change {
	return func(s *snapshot.Snapshot) {
		delete(s.Objects, ref)
		delete(s.Read, snapshot.Ref{GroupKind: ref.GroupKind})
	}
}

func firstPlacement(edit func(*scheduling.Placement)) change {
	return func(s *snapshot.Snapshot) { edit(s.Placements[0]) }
}

func also(p *scheduling.Placement) change {
	return func(s *snapshot.Snapshot) { s.Placements = append(s.Placements, p) }
}

func unscheduled(reason string) change {
	return firstPlacement(func(p *scheduling.Placement) {
		meta.SetStatusCondition(&p.Status.Conditions, metav1.Condition{Type: scheduling.ConditionScheduled, Status: metav1.ConditionFalse, Reason: reason, Message: "why"})
	})
}

var (
	specEdited = firstPlacement(func(p *scheduling.Placement) { p.Generation++ })
	retried    = firstPlacement(func(p *scheduling.Placement) { p.Annotations = map[string]string{scheduling.RetryAnnotation: "again"} })
	silent     = firstPlacement(func(p *scheduling.Placement) {
		p.Status.Targets[0].Conditions[0] = metav1.Condition{Type: scheduling.ConditionReachable, Status: metav1.ConditionFalse, Reason: "TargetSilent", Message: "why"}
	})
	deselected = firstPlacement(func(p *scheduling.Placement) {
		p.Spec.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"name": "other"}}
		p.Status.NamespaceSelector = p.Spec.NamespaceSelector
	})
)

func namespaceOnly(s *snapshot.Snapshot) {
	s.Namespace, s.RecordsOnly, s.Placements = "shop", true, nil
	unreadable(shop)(s)
	unrecorded(shop, "east")(s)
}

func describe(item Item) string {
	text := fmt.Sprintf("%s@%s %s", item.Object.Name, item.Target, item.State)
	if item.Deleting {
		text += " deleting"
	}
	if item.Error != nil {
		text += " " + string(item.Error.Reason)
	}
	if item.Stale {
		text += " stale"
	}
	return text
}
