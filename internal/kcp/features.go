package kcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	apisv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha1"
	apisv1alpha2 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/rest"
)

const discoveryTimeout = 30 * time.Second

// ErrNotKCP means that a kubeconfig points at some other kind of server.
var ErrNotKCP = errors.New("it serves no apis.kcp.io, so it is not a kcp workspace")

// Features is where releases of kcp differ, as found by discovery.
type Features struct {
	// V1alpha2 is true from kcp v0.28. Claims then carry verbs, each export gets an
	// endpoint slice, a virtual workspace passes its caller's identity on, and
	// claimed objects have another label.
	V1alpha2 bool
	// SafeEventClaims is true from kcp v0.29. Releases before v0.28.1 relabel
	// claimed Events for ever, and discovery cannot tell those of v0.28 apart.
	SafeEventClaims bool
	// ExportPolicies is true from kcp v0.30. The admission policies of an export's
	// workspace then act wherever it is bound, which only a second workspace could show.
	ExportPolicies bool
}

func (f Features) apis() schema.GroupVersion {
	if f.V1alpha2 {
		return apisv1alpha2.SchemeGroupVersion
	}
	return apisv1alpha1.SchemeGroupVersion
}

// DiscoverFeatures asks kcp for the features that it has now.
func (c *Client) DiscoverFeatures(ctx context.Context) (Features, error) {
	ctx, cancel := context.WithTimeout(ctx, discoveryTimeout)
	defer cancel()
	var (
		features Features
		info     version.Info
		err      error
	)
	features.V1alpha2, err = servesV1alpha2(ctx, c.discovery)
	if apierrors.IsNotFound(err) {
		err = ErrNotKCP
	}
	if err == nil {
		err = getJSON(ctx, c.discovery, "/version", &info)
	}
	if err != nil {
		return Features{}, fmt.Errorf("reaching %s: %w", c.config.Host, err)
	}

	// kcp v0.29 is built on Kubernetes 1.33, which added this field, and v0.30 on 1.34.
	// Unlike the release's name, it does not depend on how the binary was linked.
	minor, _ := strconv.Atoi(info.EmulationMinor)
	features.SafeEventClaims, features.ExportPolicies = minor > 0, minor >= 34
	return features, nil
}

func servesV1alpha2(ctx context.Context, client rest.Interface) (bool, error) {
	var group metav1.APIGroup
	err := getJSON(ctx, client, "/apis/"+apisv1alpha2.SchemeGroupVersion.Group, &group)
	return slices.ContainsFunc(group.Versions, func(served metav1.GroupVersionForDiscovery) bool {
		return served.Version == apisv1alpha2.SchemeGroupVersion.Version
	}), err
}

func getJSON[T any](ctx context.Context, client rest.Interface, path string, into *T) error {
	result := client.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}
