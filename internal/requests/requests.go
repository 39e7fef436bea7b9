// Package requests holds what the plugin, the hub and syncers agree on about requests.
package requests

import (
	"fmt"
	"time"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/placement"
)

// Lifetime is the age at which the hub deletes a request.
const Lifetime = 50 * time.Second

// IsFor reports whether a target is the one to answer, given what it must do with the request's namespace.
func IsFor(asked, target string, assignment placement.Assignment) bool {
	return asked == "" && assignment.WritesStatus || asked == target && assignment.Placed()
}

// Failed returns the answer to a request that is refused.
func Failed[R ~string](reason R, format string, args ...any) api.RequestStatus {
	return api.RequestStatus{Phase: api.PhaseFailed, Reason: api.Reason(reason), Message: fmt.Sprintf(format, args...)}
}
