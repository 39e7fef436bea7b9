package health

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/workers"
)

// settle is how long something new may wait for what it needs, such as its ServiceAccount or its
// volume, before that is a cause. The times that it counts from are rounded down to a second.
const settle = 2 * time.Second

// The kinds that stand between a copy and its containers.
var (
	PodKind        = schema.GroupKind{Kind: "Pod"}
	ReplicaSetKind = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
)

// Scene is what one namespace of the cluster holds beside copies. Each map is by name.
type Scene struct {
	Pods        map[string]*Pod
	ReplicaSets map[string]*ReplicaSet
	Runs        map[string]*Run
	Events      map[string]*Event
	Claims      map[string]Claim
	// Unreadable is true if the syncer has been unable to watch some of this for a while.
	Unreadable bool
}

// Reference names an object of the same namespace.
type Reference struct {
	Kind schema.GroupKind
	Name string
	UID  types.UID
}

// ControllerOf returns the zero Reference for an object that has no controller.
func ControllerOf(object metav1.Object) Reference {
	owner := metav1.GetControllerOfNoCopy(object)
	if owner == nil {
		return Reference{}
	}
	return Reference{schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(), owner.Name, owner.UID}
}

// diagnosis is a Report in the making.
type diagnosis struct {
	Report
	Scene
	last    Report
	now     time.Time
	recheck time.Duration
}

// Diagnose completes the Report. last is the one before, which may know of pods and runs that have
// gone since. Unless recheck is zero, time alone can change the Report after so long.
func (a *Assessment) Diagnose(scene Scene, last Report, now time.Time) (_ Report, recheck time.Duration) {
	d := &diagnosis{Report: a.Report, Scene: scene, last: last, now: now}
	if a.subject != nil {
		a.subject.diagnose(d)
	}
	return d.Report, d.recheck
}

// hasPassed reports whether so much time has passed since then. If not, it asks for a recheck when it will have.
func (d *diagnosis) hasPassed(duration time.Duration, since time.Time) bool {
	left := since.Add(duration).Sub(d.now)
	if left > 0 {
		d.recheck = workers.Sooner(d.recheck, left)
	}
	return left <= 0
}
