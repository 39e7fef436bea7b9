package report

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/redact"
)

// Redactor makes a cluster's text safe for the tenant who owns Object. The zero
// value is usable. Its methods change nothing, and may be called concurrently.
type Redactor struct {
	// Object is the object as the user wrote it, or nil. Addresses and names
	// that occur in it may be shown. If it is a Secret, its values never are,
	// whatever their JSON type or length.
	Object *unstructured.Unstructured

	// Secrets are further Secrets whose values must not be shown. One with the
	// name of Object is the cluster's older copy, and is treated as Object. Of
	// the others only values of 8 bytes or more count, so that "true" does not
	// wreck every message.
	Secrets []*unstructured.Unstructured

	// Renames maps a cluster-side name, such as the namespace, to the user's name.
	Renames map[string]string

	// Hidden are further strings that the tenant must not see: the syncer's
	// account and namespace, and the cluster's host.
	Hidden []string
}

// Text returns a warning, a health message or a condition's message as the
// tenant may see it: one line of valid UTF-8 without control characters, of at
// most 1 KiB.
func (r Redactor) Text(text string) string {
	return r.scrubber().Text(text)
}

// ForOperator returns text for the syncer's log: one line of at most 16 KiB,
// with addresses and cluster-side names but without Secret values.
func (r Redactor) ForOperator(text string) string {
	return r.scrubber().ForOperator(text)
}

func (r Redactor) scrubber() redact.Scrubber {
	return redact.New(redact.Scope{Object: r.Object, Secrets: r.Secrets, Renames: r.Renames, Hidden: r.Hidden})
}
