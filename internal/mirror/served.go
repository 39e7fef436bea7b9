package mirror

import (
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
