package main

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
)

// hangingConfiguration takes the webhook's URL and its CA.
const hangingConfiguration = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: hanging}
webhooks:
- name: hanging.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  timeoutSeconds: 30
  clientConfig: {url: %q, caBundle: %s}
  objectSelector: {matchLabels: {hanging: "true"}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
`

var hangingLabels = map[string]string{"hanging": "true"}

// hangingWebhook answers nothing until release, and then allows everything.
type hangingWebhook struct {
	server   *httptest.Server
	released chan struct{}
	release  func()
	waiting  atomic.Int32
}

func (b *bench) startHangingWebhook(ctx context.Context) (*hangingWebhook, error) {
	w := &hangingWebhook{released: make(chan struct{})}
	w.release = sync.OnceFunc(func() { close(w.released) })
	w.server = httptest.NewUnstartedServer(w)
	w.server.Config.ErrorLog = log.New(io.Discard, "", 0)
	w.server.StartTLS()
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: w.server.Certificate().Raw})
	if err := b.cluster.Admin.Apply(ctx, fmt.Sprintf(hangingConfiguration, w.server.URL, base64.StdEncoding.EncodeToString(ca))); err != nil {
		w.close()
		return nil, err
	}
	return w, nil
}

func (w *hangingWebhook) close() {
	w.release()
	w.server.Close()
}

func (w *hangingWebhook) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	var review admissionv1.AdmissionReview
	// The request's context ends with its connection only once the body is read whole.
	if body, err := io.ReadAll(in.Body); err != nil || json.Unmarshal(body, &review) != nil || review.Request == nil {
		http.Error(out, "not an AdmissionReview", http.StatusBadRequest)
		return
	}
	w.waiting.Add(1)
	defer w.waiting.Add(-1)
	select {
	case <-w.released:
	case <-in.Context().Done():
		return
	}
	review.Response, review.Request = &admissionv1.AdmissionResponse{UID: review.Request.UID, Allowed: true}, nil
	out.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(out).Encode(review) //nolint:errchkjson // The cluster may have stopped waiting.
}
