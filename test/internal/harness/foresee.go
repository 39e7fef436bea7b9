package harness

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/sandbox/binaries"
)

// Refusal is what a check and a record must agree on. The zero Refusal is none.
type Refusal struct {
	Reason, Actor, Refuser string
	Fields                 []string
}

// RefusalOf takes nil for no error.
func RefusalOf(failure *workload.SyncError) (r Refusal) {
	if failure == nil {
		return r
	}
	for _, cause := range failure.Causes {
		if cause.Field != "" {
			r.Fields = append(r.Fields, cause.Field)
		}
	}
	r.Reason, r.Actor, r.Refuser = string(failure.Reason), string(failure.Actor), failure.Refuser
	return r
}

// AsForeseen checks that a record has a result, and that it is a check's.
func AsForeseen(foreseen Refusal) RecordCheck {
	return func(record *workload.RecordStatus) error {
		if diff := cmp.Diff(foreseen, RefusalOf(record.Error)); diff != "" || record.Error != nil {
			return errorIf(diff)
		}
		return Synced(record)
	}
}

func errorIf(diff string) error {
	if diff == "" {
		return nil
	}
	return fmt.Errorf("it is not what the check has said (-check +record):\n%s", diff)
}

// Foresee runs kubectl placement check on manifests, formatted with args, until it has an answer for each.
// Once they are applied, confirm requires that each record says the same.
func (u *Tenant) Foresee(manifests string, args ...any) (confirm func()) {
	u.T.Helper()
	path, err := binaries.Command(u.T.Context(), binaries.Plugin)
	Check(u.T, err)
	var report render.CheckDocument
	Eventually(u.T, "the answer to a check", func(ctx context.Context) error {
		var stderr bytes.Buffer
		cmd := u.Account.Command(ctx, path, "check", "--filename=-", "--output=json")
		cmd.Stdin, cmd.Stderr = strings.NewReader("---\n"+fmt.Sprintf(manifests, args...)), &stderr
		printed, _ := cmd.Output() // The report has what the exit code says.
		report = render.CheckDocument{}
		if err := json.Unmarshal(printed, &report); err != nil || len(report.Objects) == 0 {
			return fmt.Errorf("it has printed %s%s", printed, &stderr)
		}
		for _, object := range report.Objects {
			if object.NotChecked != "" {
				return fmt.Errorf("%s is not checked: %s", object.Name, object.NotChecked)
			}
		}
		return nil
	})
	return func() {
		u.T.Helper()
		for _, checked := range report.Objects {
			var foreseen Refusal
			if e := checked.Error; e != nil {
				foreseen = Refusal{e.Reason, e.Actor, e.Refuser, e.Fields}
			}
			mapping, err := u.Client.RESTMapper().RESTMapping(Named(checked.Group+"/", checked.Kind, "").GroupKind())
			Check(u.T, err)
			u.AwaitRecord(checked.Target, Object{mapping.GroupVersionKind, checked.Namespace, checked.Name}, AsForeseen(foreseen))
		}
	}
}

// ApplyChecked is Apply, with a check before it that the records must then bear out.
func (u *Tenant) ApplyChecked(manifests string, args ...any) {
	u.T.Helper()
	confirm := u.Foresee(manifests, args...)
	u.Apply(manifests, args...)
	confirm()
}

// PatchChecked is the same for Patch.
func (u *Tenant) PatchChecked(object Object, patch string, args ...any) {
	u.T.Helper()
	confirm := u.ForeseePatch(object, fmt.Sprintf(patch, args...))
	u.Patch(object, patch, args...)
	confirm()
}

// ForeseePatch is Foresee for an object as a JSON merge patch would leave it.
func (u *Tenant) ForeseePatch(object Object, patch string) (confirm func()) {
	u.T.Helper()
	manifest, err := u.Get(object).MarshalJSON()
	Check(u.T, err)
	manifest, err = jsonpatch.MergePatch(manifest, []byte(patch))
	Check(u.T, err)
	return u.Foresee("%s", manifest)
}

// Recheck is for a refusal that comes with no edit. A check of the object as it is must agree with its records.
func (u *Tenant) Recheck(object Object) {
	u.T.Helper()
	u.ForeseePatch(object, "{}")()
}
