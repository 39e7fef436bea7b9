package syncer

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/controllers/syncer/internal/decide"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/internal/redact"
)

func TestHealthStaysRedactedOnceTheSecretIsGone(t *testing.T) {
	d := decide.Decision{Copy: &decide.Copy{Health: &workload.Health{Status: workload.HealthInProgress, Message: "tried a-long-password"}}}
	first, state, _ := assessHealth(t.Context(), besideSecrets(t, secretHolding("db", []byte("a-long-password"))), decide.ObjectInput{}, d, nil)
	d.Stored = &records.Record{Status: workload.RecordStatus{Health: first.Result.Health}}
	for name, last := range map[string]*redact.Quotes{"in the same process": state, "after a restart": nil} {
		next, _, _ := assessHealth(t.Context(), besideSecrets(t), decide.ObjectInput{}, d, last)
		if diff := cmp.Diff("tried [redacted]", next.Result.Health.Message); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}
