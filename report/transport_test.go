package report_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/report"
)

func TestTransportFailures(t *testing.T) {
	ask := func(config rest.Config) error {
		return dynamicResource(t, &config).Delete(t.Context(), "x", metav1.DeleteOptions{})
	}
	serve := func(handler http.Handler) *httptest.Server {
		server := httptest.NewUnstartedServer(handler)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.EnableHTTP2 = true
		server.StartTLS()
		t.Cleanup(server.Close)
		return server
	}
	trusting := rest.TLSClientConfig{Insecure: true}
	slow := serve(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }))
	aborting := serve(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	gateway := serve(refusal{HTTPCode: http.StatusBadGateway, Body: "no route to 10.0.0.1"})
	closed := serve(nil)
	closed.Close()
	request := func(err error) error { return &url.Error{Op: "Patch", URL: "https://10.0.0.1/api", Err: err} }

	const unavailable, lost = workload.ReasonTargetUnavailable, "the connection to the cluster failed"
	for name, c := range map[string]struct {
		err     error
		reason  workload.Reason
		message string
	}{
		"refused":   {ask(rest.Config{Host: closed.URL}), unavailable, lost},
		"reset":     {ask(rest.Config{Host: aborting.URL, TLSClientConfig: trusting}), unavailable, lost},
		"slow":      {ask(rest.Config{Host: slow.URL, TLSClientConfig: trusting, Timeout: 50 * time.Millisecond}), unavailable, "the cluster did not answer in time"},
		"gateway":   {ask(rest.Config{Host: gateway.URL, TLSClientConfig: trusting}), unavailable, "the cluster is unavailable"},
		"untrusted": {ask(rest.Config{Host: gateway.URL}), unavailable, "the syncer does not trust the certificate of the cluster"},
		"deadline":  {fmt.Errorf("listing: %w", context.DeadlineExceeded), unavailable, "the cluster did not answer in time"},
		"no host":   {request(&net.DNSError{Name: "api.internal", IsNotFound: true}), unavailable, lost},
		"GOAWAY":    {fmt.Errorf("watching: %w", errors.New("http2: server sent GOAWAY and closed the connection")), unavailable, lost},
		"expired certificate": {
			request(&net.OpError{Op: "remote error", Err: errors.New("tls: expired certificate")}),
			workload.ReasonForbidden, "the cluster does not accept the syncer's credentials",
		},
		"credential plugin": {request(errors.New("getting credentials: exec: not found")), workload.ReasonForbidden, "the syncer cannot load its credentials"},
		"no mapping":        {fmt.Errorf("mapping: %w", &meta.NoKindMatchError{}), workload.ReasonAPINotServed, "the cluster does not serve this kind"},
		"other":             {errors.New("no luck with 10.0.0.1"), workload.ReasonUnknown, "no luck with [address]"},
	} {
		got := report.Redactor{}.Describe(workload.OperationDelete, c.err)
		if diff := cmp.Diff(report.NewError(workload.OperationDelete, c.reason, c.message), got); diff != "" {
			t.Errorf("%s: %v (-want +got):\n%s", name, c.err, diff)
		}
	}
}

func TestStatusFailuresNameKCP(t *testing.T) {
	got := report.Redactor{}.Describe(workload.OperationReportStatus, context.DeadlineExceeded)
	if want := "kcp did not answer in time"; got.Message != want {
		t.Errorf("got %q, want %q", got.Message, want)
	}
}
