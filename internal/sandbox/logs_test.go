package sandbox_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/sandbox"
)

const logWorkloads = `
{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {
  initContainers: [{name: init, image: a}, {name: proxy, image: a, restartPolicy: Always}],
  containers: [{name: app, image: a}, {name: big, image: a}]}}
---
{apiVersion: v1, kind: Pod, metadata: {name: held, labels: {` + sandbox.ManualLabel + `: "true"}}, spec: {containers: [{name: app, image: a}]}}
---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {selector: {matchLabels: {app: db}}, template: {
  metadata: {labels: {app: db, ` + sandbox.CrashLabel + `: "true"}}, spec: {containers: [{name: app, image: a}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: migrate}, spec: {backoffLimit: 0, template: {
  metadata: {labels: {` + sandbox.CrashLabel + `: "true"}}, spec: {restartPolicy: Never, containers: [{name: app, image: a}]}}}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: done}, spec: {template: {spec: {restartPolicy: OnFailure, containers: [{name: app, image: a}]}}}}
`

func testLogs(t *testing.T, cluster *sandbox.Cluster) {
	const (
		timeout = "--timeout=1m"
		start   = "starting app\nthis log is simulated: the sandbox runs no containers\n"
		crash   = start + sandbox.CrashLine + "\n"
	)
	ctx, admin, pods := t.Context(), cluster.Admin, cluster.Client.CoreV1().Pods("default")
	read := func(pod string, options corev1.PodLogOptions) string {
		result := pods.GetLogs(pod, &options).Do(ctx)
		if err := result.Error(); err != nil {
			return err.Error()
		}
		log, _ := result.Raw()
		return string(log)
	}
	want := func(what, got, want string) {
		t.Helper()
		if got != want {
			t.Errorf("%s: got %.300q, want %.300q", what, got, want)
		}
	}
	must(t, admin.Apply(ctx, "---"+logWorkloads))
	kubectl(t, admin, "wait", "pod/web", "--for=condition=Ready", timeout)
	kubectl(t, admin, "wait", "pod/held", "--for=condition=PodScheduled", timeout)
	kubectl(t, admin, "wait", "pod/db-0", "--for=create", "--for=jsonpath={.status.phase}=Running", timeout)
	kubectl(t, admin, "wait", "job/migrate", "--for=condition=Failed", timeout)
	kubectl(t, admin, "wait", "job/done", "--for=condition=Complete", timeout)

	want("init containers", kubectl(t, admin, "get", "pod/web", "-o",
		"jsonpath={.status.initContainerStatuses[*].started} {..terminated.reason}"), "false true Completed")
	want("a crash's status", kubectl(t, admin, "get", "pod/db-0", "-o",
		`jsonpath={.status.conditions[?(@.type=="Ready")].status} {..restartCount} {..waiting.reason} {..exitCode}`), "False 3 CrashLoopBackOff 1")
	want("a crash", read("db-0", corev1.PodLogOptions{}), crash)
	want("a crash's previous run", read("db-0", corev1.PodLogOptions{Previous: true}), crash)
	want("a failed Job", kubectl(t, admin, "logs", "job/migrate", "--tail=1"), sandbox.CrashLine+"\n")

	const binary = "\x00\xff two\r"
	before := time.Now()
	must(t, cluster.AppendLog(ctx, "default", "web", "app", "one", "", binary))
	stamped := read("web", corev1.PodLogOptions{Container: "app", Timestamps: true, TailLines: new(int64(1))})
	timestamp, text, _ := strings.Cut(stamped, " ")
	if at, err := time.Parse(time.RFC3339Nano, timestamp); err != nil || at.Before(before) || text != binary+"\n" {
		t.Errorf("with timestamps, the last line is %q", stamped)
	}
	big := slices.Repeat([]string{strings.Repeat("x", 1<<20)}, 3)
	must(t, cluster.AppendLog(ctx, "default", "web", "big", big...))
	want("long lines", read("web", corev1.PodLogOptions{Container: "big", TailLines: new(int64(3))}), strings.Join(big, "\n")+"\n")
	if cluster.AppendLog(ctx, "default", "web", "app", "a\nb") == nil {
		t.Error("a line with a newline was accepted")
	}
	want("all", read("web", corev1.PodLogOptions{Container: "app"}), start+"one\n\n"+binary+"\n")
	want("no tail", read("web", corev1.PodLogOptions{Container: "app", TailLines: new(int64(0))}), "")
	want("a limited tail", read("web", corev1.PodLogOptions{Container: "app", TailLines: new(int64(3)), LimitBytes: new(int64(2))}), "on")
	want("no previous run", read("web", corev1.PodLogOptions{Container: "app", Previous: true}), `previous terminated container "app" in pod "web" not found`)

	setStatus := func(status string) {
		t.Helper()
		_, err := pods.Patch(ctx, "held", types.MergePatchType, []byte(`{"status":{"containerStatuses":[{"name":"app",`+status+`}]}}`), metav1.PatchOptions{}, "status")
		must(t, err)
	}
	setStatus(`"state":{"waiting":{"reason":"ContainerCreating"}}`)
	want("not started", read("held", corev1.PodLogOptions{}), `container "app" in pod "held" is waiting to start: ContainerCreating`)
	setStatus(`"state":{"running":{"startedAt":"2020-01-01T00:00:00Z"}}`)
	must(t, cluster.AppendLog(ctx, "default", "held", "app", "first run"))
	want("since seconds", read("held", corev1.PodLogOptions{SinceSeconds: new(int64(3600))}), "first run\n")
	want("since a time", read("held", corev1.PodLogOptions{SinceTime: &metav1.Time{Time: before}}), "first run\n")
	setStatus(`"restartCount":1,"state":{"running":{}},"lastState":{"terminated":{"exitCode":137}}`)
	must(t, cluster.AppendPreviousLog(ctx, "default", "held", "app", "killed"))
	want("after a restart", read("held", corev1.PodLogOptions{}), start)
	want("before a restart", read("held", corev1.PodLogOptions{Previous: true}), start+"first run\nkilled\n")
}
