package sandbox

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

func TestOnlyALostClaimRaceIsSentAgain(t *testing.T) {
	for refusal, wantForbidden := range map[string]bool{
		`metadata.labels[claimed.internal.apis.kcp.io/3W6q]: Invalid value: "": must be "b4Kg"`: false,
		`metadata.labels[claimed.internal.apis.kcp.io/3W6q]: Forbidden: must not be set`:        false,
		`User "tenant" cannot create resource "configmaps"`:                                     true,
	} {
		var refused atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Content-Type", "application/json")
			if refused.CompareAndSwap(false, true) {
				w.WriteHeader(http.StatusForbidden)
				fmt.Fprintf(w, `{"apiVersion":"v1","kind":"Status","status":"Failure","reason":"Forbidden","code":403,"message":%q}`, refusal)
				return
			}
			_, _ = io.Copy(w, r.Body)
		}))
		t.Cleanup(server.Close)

		configMaps := corev1client.NewForConfigOrDie(restConfig(server.URL, nil, "token")).ConfigMaps("default")
		created, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "settings"}}, metav1.CreateOptions{})
		if wantForbidden && (!apierrors.IsForbidden(err) || err.Error() != refusal) || !wantForbidden && (err != nil || created.Name != "settings") {
			t.Errorf("after %s: got %v, %v", refusal, created, err)
		}
	}
}
