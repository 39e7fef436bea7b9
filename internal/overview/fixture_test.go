package overview_test

import (
	"fmt"
	"time"

	"github.com/kcp-dev/logicalcluster/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/overview"
)

var (
	start = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	now   = start.Add(time.Hour)

	brokenWebhook = overview.Cause{Actor: workload.ActorOperator, Reason: "AdmissionUnavailable", Target: "east", Refuser: "policy.example.com"}
	invalid       = overview.Cause{Actor: workload.ActorUser, Reason: "Invalid", Target: "west"}
)

func condition(name string, status metav1.ConditionStatus, reason string) metav1.Condition {
	return metav1.Condition{Type: name, Status: status, Reason: reason, LastTransitionTime: metav1.NewTime(start)}
}

func configMap(name string) workload.ObjectReference {
	return workload.ObjectReference{Kind: "ConfigMap", Namespace: "default", Name: name}
}

func problem(cause overview.Cause, workspace, name string) overview.Problem {
	return overview.Problem{
		Cause: cause, Workspace: workspace, Cluster: logicalcluster.Name("id-" + workspace),
		Object: configMap(name), State: overview.Failed, Message: "refused", Since: start,
	}
}

// spread returns so many problems of one cause in each of so many workspaces.
func spread(cause overview.Cause, workspaces, each int) (problems []overview.Problem) {
	for i := range workspaces * each {
		problems = append(problems, problem(cause, fmt.Sprint("root:team-", i%workspaces), fmt.Sprint("app-", i/workspaces)))
	}
	return problems
}
