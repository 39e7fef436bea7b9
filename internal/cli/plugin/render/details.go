package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/builtin"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/copies"
)

// toldByLogs are the causes on which a container may have more to say.
var toldByLogs = []workload.HealthReason{
	workload.HealthReasonContainerFailing, workload.HealthReasonProbeFailing, workload.HealthReasonFinished, workload.HealthReasonRunFailed,
}

// details returns what the cluster has chosen or made for an item, and the command to run next.
func details(item assess.Item) (lines []node) {
	onCluster := cmp.Or(item.OnCluster, &workload.OnCluster{})
	for _, port := range onCluster.NodePorts {
		lines = append(lines, node{head: fmt.Sprintf("Port %d/%s", port.Port, port.Protocol), rest: fmt.Sprintf(": node port %d", port.NodePort)})
	}
	if onCluster.StorageClassName != "" {
		lines = append(lines, node{head: "Storage class", rest: detail(onCluster.StorageClassName)})
	}
	made := node{head: "Made on the cluster", isList: true}
	for _, object := range madeFor(item) {
		made.children = append(made.children, node{head: object.Kind + " " + object.Name, rest: detail(object.Phase)})
	}
	if len(made.children) > 0 {
		lines = append(lines, made)
	}
	if !item.Health.Degraded() {
		return lines
	}
	run := func(purpose, words string) []node {
		if words += " -n " + item.Object.Namespace; item.Secondary {
			words += " --target " + item.Target
		}
		return append(lines, node{head: purpose, rest: ": kubectl placement " + words})
	}
	switch unbound := slices.IndexFunc(onCluster.Claims, func(claim workload.MadeClaim) bool { return !claim.Bound }); {
	case slices.Contains(toldByLogs, item.Health.Reason):
		kind := item.Object.GroupKind
		if builtin.IsGroup(kind.Group) {
			kind.Group = ""
		}
		return run("To read its log", "logs "+strings.ToLower(kind.String())+"/"+item.Object.Name)
	case onCluster.OutdatedPod != "":
		return run("To replace the pod", "restart pod/"+onCluster.OutdatedPod)
	case item.Health.Reason == workload.HealthReasonClaimUnbound && unbound >= 0:
		return run("To change its class, delete the StatefulSet, and before you apply it again", "delete pvc/"+onCluster.Claims[unbound].Name)
	}
	return lines
}

func madeFor(item assess.Item) (made []Made) {
	onCluster := cmp.Or(item.OnCluster, &workload.OnCluster{})
	for _, run := range onCluster.Runs {
		made = append(made, Made{copies.JobKind.Kind, Clean(run.Name), Clean(run.Phase)})
	}
	for _, claim := range onCluster.Claims {
		phase := "Pending"
		if claim.Bound {
			phase = "Bound"
		}
		made = append(made, Made{copies.ClaimKind.Kind, Clean(claim.Name), phase})
	}
	return made
}
