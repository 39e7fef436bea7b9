package pods

import (
	"cmp"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/provider"
)

const (
	// MostMirrors is how many pods of one workspace are mirrored, and also how many ReplicaSets.
	MostMirrors = 1000
	// MostPodBytes is the size of the largest mirror of a pod.
	MostPodBytes = 64 << 10
	// MostHistoryBytes is that of the largest Deployment whose ReplicaSets have mirrors.
	MostHistoryBytes = 128 << 10
)

// A mirror's marks are labels, since "kubectl rollout undo" would copy annotations to the Deployment.
const (
	originalLabel = "workload.kcp.io/mirror-of"
	digestLabel   = "workload.kcp.io/mirror-digest"
)

// Key names a mirror in a workspace.
type Key struct {
	Kind            provider.Kind
	Namespace, Name string
}

func (k Key) String() string { return k.Kind.Kind + " " + k.Namespace + "/" + k.Name }

// Marks say what a mirror was made from.
type Marks struct {
	// Original tells the object on the cluster from another of its name, and Digest changes with all that the mirror shows.
	Original, Digest string
}

// MarksFor returns those of a mirror of an object, which shows these things.
func MarksFor(original types.UID, shown ...string) Marks {
	return Marks{digest.Of(13, string(original)), digest.Of(13, shown...)}
}

// Labels returns a mirror's, with the marks among them.
func (m Marks) Labels(others map[string]string, target types.UID) map[string]string {
	return labels.Merge(others, labels.Set{workload.TargetUIDLabel: string(target), originalLabel: m.Original, digestLabel: m.Digest})
}

// Stored is a mirror that a workspace has.
type Stored struct {
	Marks
	UID, Target types.UID
}

// StoredFrom reads a mirror's metadata.
func StoredFrom(mirror metav1.Object) *Stored {
	found := mirror.GetLabels()
	return &Stored{Marks{found[originalLabel], found[digestLabel]}, mirror.GetUID(), types.UID(found[workload.TargetUIDLabel])}
}

// Wanted is a mirror that a workspace should have.
type Wanted struct {
	Marks
	Failing bool
}

// Verb is what a Write does.
type Verb string

// The verbs.
const (
	Create Verb = "create"
	Update Verb = "update"
	Delete Verb = "delete"
)

// Write is one request to kcp.
type Write struct {
	Key
	Verb Verb
	// Urgent is true for a new ReplicaSet, whose template the next edit would take away, and for a failing pod.
	Urgent bool
}

// Plan returns the writes that make a workspace's mirrors the wanted ones, the most pressing first.
// The mirror of another object of the same name is deleted and made anew, which resets its age and its Events.
func Plan(wanted map[Key]Wanted, stored map[Key]*Stored) (writes []Write) {
	kept := withinLimit(wanted, stored)
	for key := range stored {
		if _, found := kept[key]; !found {
			writes = append(writes, Write{Key: key, Verb: Delete})
		}
	}
	for key, want := range kept {
		urgent := want.Failing || key.Kind == provider.ReplicaSets
		switch have := stored[key]; {
		case have == nil:
			writes = append(writes, Write{key, Create, urgent})
		case have.Original != want.Original:
			writes = append(writes, Write{key, Delete, urgent})
		case have.Digest != want.Digest:
			writes = append(writes, Write{key, Update, want.Failing})
		}
	}
	// What is wrong is mended before what is missing. A ReplicaSet comes before its pods, which name it as their owner.
	order := []Verb{Update, Delete, Create}
	slices.SortFunc(writes, func(a, b Write) int {
		return cmp.Or(compareTrueFirst(a.Urgent, b.Urgent), compareTrueFirst(a.Kind == provider.ReplicaSets, b.Kind == provider.ReplicaSets),
			cmp.Compare(slices.Index(order, a.Verb), slices.Index(order, b.Verb)), compareKeys(a.Key, b.Key))
	})
	return withinRoom(writes, stored)
}

// withinRoom holds back each create for which there is no room yet. An urgent one gives its turn to a delete.
func withinRoom(writes []Write, stored map[Key]*Stored) (allowed []Write) {
	counts := map[provider.Kind]int{}
	for key := range stored {
		counts[key.Kind]++
	}
	for i := 0; i < len(writes); i++ {
		switch w := writes[i]; {
		case w.Verb != Create:
			allowed = append(allowed, w)
		case counts[w.Kind] < MostMirrors:
			counts[w.Kind]++
			allowed = append(allowed, w)
		case w.Urgent:
			if at := slices.IndexFunc(writes[i:], func(other Write) bool { return other.Kind == w.Kind && other.Verb == Delete }); at >= 0 {
				allowed = append(allowed, Write{writes[i+at].Key, Delete, true})
				writes = slices.Delete(writes, i+at, i+at+1)
			}
		}
	}
	return allowed
}

// withinLimit keeps failing pods, and then what is mirrored already.
func withinLimit(wanted map[Key]Wanted, stored map[Key]*Stored) map[Key]Wanted {
	if len(wanted) <= MostMirrors {
		return wanted
	}
	kept, counts := map[Key]Wanted{}, map[provider.Kind]int{}
	for _, key := range slices.SortedFunc(maps.Keys(wanted), func(a, b Key) int {
		return cmp.Or(compareTrueFirst(wanted[a].Failing, wanted[b].Failing), compareTrueFirst(stored[a] != nil, stored[b] != nil), compareKeys(a, b))
	}) {
		if counts[key.Kind]++; counts[key.Kind] <= MostMirrors {
			kept[key] = wanted[key]
		}
	}
	return kept
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}
