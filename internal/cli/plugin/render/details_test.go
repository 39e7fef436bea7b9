package render

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/runtime/schema"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/requests"
)

func crashing(kind, name string) assess.Item {
	return assess.Item{
		Object: snapshot.Ref{GroupKind: schema.ParseGroupKind(kind), Namespace: "shop", Name: name}, Target: "west", State: workload.StateSynced,
		Health: &workload.Health{Status: workload.HealthInProgress, Reason: workload.HealthReasonContainerFailing},
	}
}

func TestTheCommandReachesTheItem(t *testing.T) {
	item := crashing("Database.example.com", "db")
	item.Secondary = true
	if got, want := (Style{}).Failed(assess.Verdict{Failed: []assess.Item{item}}), "kubectl placement logs database.example.com/db -n shop --target west\n"; !strings.HasSuffix(got, want) {
		t.Errorf("got %s, want it to end with %s", got, want)
	}
}

func TestLongListsAreCutOnlyIfBrief(t *testing.T) {
	var items []assess.Item
	for i := range 30 {
		items = append(items, crashing("Deployment.apps", fmt.Sprint("app-", i)))
	}
	for style, want := range map[Style]int{{}: 30, {Brief: true}: briefList} {
		for _, text := range []string{style.Failed(assess.Verdict{Failed: items}), style.Status(assess.Status{Recorded: []assess.Target{{Items: items}}})} {
			if strings.Count(text, "Deployment shop/") != want || strings.Contains(text, "20 more, of 30 in all") != style.Brief {
				t.Errorf("%+v: want %d objects, and a total if some are left out:\n%s", style, want, text)
			}
		}
	}
}

func TestLogsStayText(t *testing.T) {
	var out, errOut strings.Builder
	printer := &LogPrinter{Out: &out, ErrOut: &errOut, Timestamps: true, Announce: true}
	log := requests.Log{LogCursor: api.LogCursor{Pod: "web", Container: "app"}, Text: []byte("2026-01-01T10:00:00.5Z \x1b[1;31mred\x1b[0m\t\x1b]0;title\x07\u202e\xff\r\nthe rest")}
	for range 2 {
		if err := printer.Print(requests.Logs{Containers: []requests.Log{log}}); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{strings.Repeat("2026-01-01T10:00:00.5Z red\t]0;title\ufffd\nthe rest\n", 2), "Logs of pod/web, container app:\n"}
	if diff := cmp.Diff(want, []string{out.String(), errOut.String()}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}
