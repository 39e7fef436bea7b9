package assess

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/runtime"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/cli/plugin/manifest"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/copies"
)

// Findings are what a check has learnt of a Proposal.
type Findings struct {
	// Namespaces is in the Proposal's order.
	Namespaces []Replies
	// Placements has those of the Proposal's that exist, and could be read.
	Placements map[string]*scheduling.Placement
	// Bindings are the workspace's. Unread names the resources of which some may be missing.
	Bindings []*snapshot.Binding
	Unread   []string
}

// Replies are those of a namespace's targets, or why there is none.
type Replies struct {
	Replies []check.Reply
	Err     error
	// IsNew is true if the workspace has no such namespace.
	IsNew bool
}

// Outcome is a check's in one word.
type Outcome string

// The outcomes. One refusal decides, whatever else is not known.
const (
	Accepted   Outcome = "Accepted"
	Refused    Outcome = "Refused"
	Incomplete Outcome = "Incomplete"
)

// Forecast is what Status would be after an apply.
type Forecast struct {
	Outcome Outcome
	// OnWarnings is true if it is Refused only because no warning is allowed.
	OnWarnings bool
	Items      []Prospect
	Omitted    []Omission
	// Unread is that of the Findings.
	Unread []string
}

// Prospect is one object on one target. Its State is Synced, Failed, or Unknown if it was not checked in full.
type Prospect struct {
	Item
	// Unchecked says why not.
	Unchecked string
	// Notes say where the dry run differed from a real apply.
	Notes []string
}

// IsRefused reports whether the cluster would refuse the object, or its pods.
func (p Prospect) IsRefused() bool { return p.State == workload.StateFailed || p.Health.Degraded() }

// Forecast puts the findings together.
func (p Proposal) Forecast(found Findings, strict bool) Forecast {
	f := Forecast{Omitted: slices.Clone(p.omitted), Unread: found.Unread}
	bindings := slices.DeleteFunc(slices.Clone(found.Bindings), func(b *snapshot.Binding) bool { _, replaced := p.bindings[b.Ref]; return replaced })
	bindings = slices.DeleteFunc(slices.AppendSeq(bindings, maps.Values(p.bindings)), func(b *snapshot.Binding) bool { return b == nil })
	for i, namespace := range p.Namespaces {
		replies := found.Namespaces[i]
		if replies.Err != nil {
			replies.Replies = []check.Reply{{Err: replies.Err}}
		}
		for _, reply := range replies.Replies {
			p.addReply(&f, namespace.Name, replies.IsNew, reply, bindings)
		}
	}
	for _, object := range p.placements {
		if isAsStored(object, found.Placements[object.Name]) {
			f.Omitted = append(f.Omitted, Omission{object.Ref, kindNotSynced})
		} else {
			f.Items = append(f.Items, prospectOf(object.Ref, "", check.Result{
				Unchecked: "it is new, or changed, or you may not read it, and a check goes by the Placements that the workspace has now",
			}))
		}
	}

	switch has := func(holds func(Prospect) bool) bool { return slices.ContainsFunc(f.Items, holds) }; {
	case has(Prospect.IsRefused):
		f.Outcome = Refused
	case strict && has(func(item Prospect) bool { return len(item.Warnings) > 0 }):
		f.Outcome, f.OnWarnings = Refused, true
	case has(func(item Prospect) bool { return item.State != workload.StateSynced }):
		f.Outcome = Incomplete
	default:
		f.Outcome = Accepted
	}
	return f
}

func (p Proposal) addReply(f *Forecast, namespace string, isNew bool, reply check.Reply, bindings []*snapshot.Binding) {
	objects, declared := p.copied[namespace], slices.Contains(p.declared, namespace)
	if reply.Err != nil {
		reply.Namespace = check.Result{Unchecked: causeOf(reply.Err)}
		reply.Objects = slices.Repeat([]check.Result{reply.Namespace}, len(objects))
	}
	if isNew && !declared {
		reply.Namespace.Warnings = append(reply.Namespace.Warnings, "neither the workspace nor the manifests have it, so an apply fails unless something creates it first")
	}
	if declared || isNew || len(reply.Namespace.Notes) > 0 {
		f.Items = append(f.Items, prospectOf(snapshot.NamespaceRef(namespace), reply.Target, reply.Namespace))
	}
	for i, object := range objects {
		result := reply.Objects[i]
		if omission := (Omission{object.Ref, kindNotSynced}); result.NotSynced {
			if !slices.Contains(f.Omitted, omission) {
				f.Omitted = append(f.Omitted, omission)
			}
			continue
		}
		if builtin.HasPodTemplate(object.GroupKind) {
			account := snapshot.Account{Namespace: namespace, Name: builtin.ServiceAccountOf(object.Content)}
			result.Warnings = slices.Concat(result.Warnings, rightsWarnings(account, bindings))
		}
		if len(copies.Pack(object.Content.Object)) > validation.TotalAnnotationSizeLimitB {
			result.Warnings = append(slices.Clip(result.Warnings), "it is too large for the annotation of a client-side apply: use --server-side")
		}
		f.Items = append(f.Items, prospectOf(object.Ref, reply.Target, result))
	}
}

func causeOf(err error) string {
	if check.IsForAsker(err) {
		return err.Error()
	}
	return "no answer: " + err.Error()
}

func prospectOf(ref snapshot.Ref, target string, result check.Result) Prospect {
	p := Prospect{Item: Item{Object: ref, Target: target, State: workload.StateSynced, Warnings: result.Warnings}, Notes: result.Notes}
	switch {
	case result.Error != nil:
		p.State, p.Error = workload.StateFailed, result.Error
	case result.Health != nil:
		p.Health = result.Health
	case result.Unchecked != "":
		p.State, p.Unchecked = workload.StateUnknown, result.Unchecked
	}
	return p
}

// isAsStored reports whether applying a Placement would move nothing.
func isAsStored(object manifest.Object, stored *scheduling.Placement) bool {
	var proposed scheduling.Placement
	if stored == nil || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Content.Object, &proposed) != nil {
		return false
	}
	proposed.Spec.LocationResource = stored.Spec.LocationResource // It has one value, which is its default.
	return equality.Semantic.DeepEqual(proposed.Spec, stored.Spec)
}
