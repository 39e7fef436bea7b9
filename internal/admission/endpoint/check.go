package endpoint

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	webhook "sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/admission"
	"github.com/landfall-project/landfall/internal/check"
	"github.com/landfall-project/landfall/internal/copies"
	"github.com/landfall-project/landfall/internal/kcp"
	"github.com/landfall-project/landfall/internal/provider"
	"github.com/landfall-project/landfall/internal/redact"
	"github.com/landfall-project/landfall/placement"
)

// checkTimeout leaves time to delete the requests, and to give kcp a warning before it stops waiting.
const checkTimeout = admission.CheckTimeout - 3*time.Second

var errNoShard = errors.New("the hub cannot reach this workspace")

// check gives a dry run the answer of its namespace's targets. kcp has already found that its maker may make the write.
func (e *Endpoint) check(ctx context.Context, c call) webhook.Response {
	object := decode(c.Object)
	if !c.isDryRun() || object == nil || c.Namespace == "" || object.GetDeletionTimestamp() != nil ||
		placement.Skip(object.GroupVersionKind().GroupKind(), object) != placement.NotSkipped {
		return pass()
	}
	namespace := copies.Origin{Workspace: c.workspace(), Namespace: c.Namespace}
	if err := e.checks.enter(namespace, time.Now()); err != nil {
		return responseTo(nil, err)
	}
	ctx, cancel := context.WithTimeout(kcp.In(ctx, namespace.Workspace), checkTimeout)
	defer cancel()
	replies, err := e.ask(ctx, c.Namespace, object)
	silent := errors.Is(err, check.ErrSilent) || slices.ContainsFunc(replies, func(reply check.Reply) bool { return errors.Is(reply.Err, check.ErrSilent) })
	e.checks.leave(namespace, silent, time.Now())
	return responseTo(replies, err)
}

func (e *Endpoint) ask(ctx context.Context, namespace string, object *unstructured.Unstructured) ([]check.Reply, error) {
	shard := e.shardOf(ctx, namespace)
	if shard == nil {
		return nil, errNoShard
	}
	object.SetManagedFields(nil)
	return check.Ask(ctx, shard, namespace, check.Namespace{Name: namespace}, check.Question{Objects: []*unstructured.Unstructured{object}, Partial: true})
}

// shardOf returns the client of the shard that has a namespace of ctx's workspace, or nil.
func (e *Endpoint) shardOf(ctx context.Context, namespace string) *kcp.Client {
	topology := e.topology.Load()
	if topology == nil {
		return nil
	}
	if len(topology.Names) == 1 {
		return topology.Client(topology.Names[0], provider.PlacementExport)
	}
	// They are asked side by side, since one may be down.
	answers := make(chan *kcp.Client, len(topology.Names))
	for _, name := range topology.Names {
		go func() {
			shard := topology.Client(name, provider.PlacementExport)
			if shard.Get(ctx, client.ObjectKey{Name: namespace}, &corev1.Namespace{}) != nil {
				shard = nil
			}
			answers <- shard
		}()
	}
	for range topology.Names {
		if shard := <-answers; shard != nil {
			return shard
		}
	}
	return nil
}

// responseTo denies what a cluster would refuse. All else is a warning, as on a cluster: it takes a workload whose pods it refuses.
func responseTo(replies []check.Reply, err error) webhook.Response {
	if err != nil {
		return pass().WithWarnings(fit("no cluster has checked this dry run: " + causeOf(err)))
	}
	var refusals, warnings []string
	for _, reply := range replies {
		if reply.Err != nil {
			reply.Objects = []check.Result{{Unchecked: causeOf(reply.Err)}}
		}
		switch result := reply.Objects[0]; {
		case result.Error != nil:
			refusals = append(refusals, fmt.Sprintf("%s would refuse it, and %s: %s: %s", reply.Target, whoMustAct(result.Error.Actor), result.Error.Reason, result.Error.Message))
		case result.Health != nil:
			warnings = append(warnings, fit("on "+reply.Target+", "+result.Health.Message))
		case result.Unchecked != "":
			warnings = append(warnings, fit(reply.Target+" has not checked this dry run: "+result.Unchecked))
		}
		for _, warning := range reply.Objects[0].Warnings {
			warnings = append(warnings, fit("on "+reply.Target+": "+warning))
		}
	}
	if len(refusals) > 0 {
		return webhook.Denied(strings.Join(refusals, "; ")).WithWarnings(warnings...)
	}
	return pass().WithWarnings(warnings...)
}

// causeOf leaves out kcp's own errors, which name the hub's account and its way to kcp.
func causeOf(err error) string {
	if check.IsForAsker(err) || errors.Is(err, errBusy) {
		return err.Error()
	}
	return errNoShard.Error()
}

func whoMustAct(actor workload.Actor) string {
	if actor == workload.ActorUser {
		return "you must act"
	}
	return "the operator must act"
}

func fit(warning string) string { return redact.Fit(warning, workload.MaxMessageBytes) }
