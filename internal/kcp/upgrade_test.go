package kcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/go-logr/logr"
	"github.com/google/go-cmp/cmp"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// release is a kcp that serves discovery and one binding, with no network.
type release struct{ upgraded, down atomic.Bool }

func (s *release) RoundTrip(r *http.Request) (*http.Response, error) {
	if s.down.Load() {
		return nil, errors.New("connection refused")
	}
	body := `{}`
	switch {
	case strings.HasSuffix(r.URL.Path, "/apis/apis.kcp.io") && s.upgraded.Load():
		body = `{"versions":[{"version":"v1alpha2"},{"version":"v1alpha1"}]}`
	case strings.Contains(r.URL.Path, "/apibindings/"):
		body = `{"apiVersion":"apis.kcp.io/v1alpha1","kind":"APIBinding"}`
	}
	w := httptest.NewRecorder()
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, body)
	return w.Result(), nil
}

func (s *release) config() *rest.Config {
	return &rest.Config{Host: "http://127.0.0.1/clusters/root", Transport: s}
}

func TestWorkStartsAfreshOnlyWhenFeaturesChange(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var (
			server   release
			refusals atomic.Int32
			started  = make(chan Features, 10)
			running  atomic.Int32
			result   = make(chan error)
		)
		ctx, cancel := context.WithCancel(log.IntoContext(t.Context(), logr.Discard()))
		go func() {
			result <- RunAcrossUpgrades(ctx, server.config(), func(_ context.Context, c *Client) (Work, error) {
				if refusals.Add(-1) >= 0 {
					return nil, errors.New("refused")
				}
				return func(ctx context.Context) error {
					running.Add(1)
					defer running.Add(-1)
					started <- c.Features
					<-ctx.Done()
					return nil
				}, nil
			})
		}()
		expect := func(step string, want ...Features) {
			t.Helper()
			time.Sleep(3 * featuresPoll)
			synctest.Wait()
			var got []Features
			for len(started) > 0 {
				got = append(got, <-started)
			}
			if diff := cmp.Diff(want, got); diff != "" || running.Load() != 1 {
				t.Fatalf("%s: %d at work, starts (-want +got):\n%s", step, running.Load(), diff)
			}
		}
		expect("the first start", Features{})
		server.down.Store(true)
		expect("an outage")
		refusals.Store(2)
		server.upgraded.Store(true)
		server.down.Store(false)
		expect("an upgrade, with refusals at first", Features{V1alpha2: true})
		cancel()
		if err := <-result; err != nil {
			t.Error(err)
		}
	})
}

func TestRunAcrossUpgradesReturnsErrors(t *testing.T) {
	failure := errors.New("failure")
	for reason, start := range map[string]func(context.Context, *Client) (Work, error){
		"of the first start": func(context.Context, *Client) (Work, error) { return nil, failure },
		"of the work": func(context.Context, *Client) (Work, error) {
			return func(context.Context) error { return failure }, nil
		},
	} {
		if err := RunAcrossUpgrades(t.Context(), new(release).config(), start); !errors.Is(err, failure) {
			t.Errorf("%s: got %v", reason, err)
		}
	}
}

func TestABindingIsNoEvidenceOnceItsShardIsUpgraded(t *testing.T) {
	var server release
	c, err := Connect(t.Context(), server.config())
	if err == nil {
		_, err = c.GetBindingAsEvidence(t.Context(), "target")
	}
	if err != nil {
		t.Fatal(err)
	}
	server.upgraded.Store(true)
	if _, err := c.GetBindingAsEvidence(t.Context(), "target"); !errors.Is(err, errShardUpgraded) {
		t.Errorf("after the upgrade got %v", err)
	}
}
