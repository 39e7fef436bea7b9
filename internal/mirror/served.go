package mirror

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Fails judges a watch. kcp serves an export's resource on a shard only once a
// workspace there has bound it, so until then a 404 is no failure.
func Fails(state State, isBound func() bool) bool {
	return !state.Current && (!apierrors.IsNotFound(state.Err) || isBound())
}

// CheckServed returns a 404 for a list with no resource version. Newer kcp gives
// such a list, and a watch that stays silent, for a resource that a shard does not
// serve yet. Older kcp gives the 404 itself.
func CheckServed(list metav1.ListInterface) error {
	if list.GetResourceVersion() != "" {
		return nil
	}
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status:  metav1.StatusFailure,
		Code:    http.StatusNotFound,
		Reason:  metav1.StatusReasonNotFound,
		Message: "the server could not find the requested resource: its list has no resource version",
	}}
}
