package kcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apisv1alpha1 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha1"
	apisv1alpha2 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

// ErrNotKCP means that a kubeconfig points at some other kind of server.
var ErrNotKCP = errors.New("it serves no apis.kcp.io, so it is not a kcp workspace")

// Features is where releases of kcp differ, as found by discovery.
type Features struct {
	// V1alpha2 is true from kcp v0.28. Claims then carry verbs, each export gets an
	// endpoint slice, and a virtual workspace passes its caller's identity on.
	V1alpha2 bool
	// SafeEventClaims is true from kcp v0.29. Releases before v0.28.1 relabel
	// claimed Events for ever, and discovery cannot tell those of v0.28 apart.
	SafeEventClaims bool
}

func (f Features) apis() schema.GroupVersion {
	if f.V1alpha2 {
		return apisv1alpha2.SchemeGroupVersion
	}
	return apisv1alpha1.SchemeGroupVersion
}

func discoverFeatures(ctx context.Context, config *rest.Config) (Features, error) {
	client, err := discovery.NewDiscoveryClientForConfig(config)
	if err != nil {
		return Features{}, fmt.Errorf("making a client for %s: %w", config.Host, err)
	}
	var (
		group metav1.APIGroup
		info  version.Info
	)
	err = getJSON(ctx, client.RESTClient(), "/apis/"+apisv1alpha1.SchemeGroupVersion.Group, &group)
	if apierrors.IsNotFound(err) {
		err = ErrNotKCP
	}
	if err == nil {
		err = getJSON(ctx, client.RESTClient(), "/version", &info)
	}
	if err != nil {
		return Features{}, fmt.Errorf("reaching %s: %w", config.Host, err)
	}

	// Kubernetes 1.33, on which kcp v0.29 is built, added this field. Unlike the
	// release's name, it does not depend on how the binary was linked.
	features := Features{SafeEventClaims: info.EmulationMinor != ""}
	for _, served := range group.Versions {
		features.V1alpha2 = features.V1alpha2 || served.Version == apisv1alpha2.SchemeGroupVersion.Version
	}
	return features, nil
}

func getJSON[T any](ctx context.Context, client rest.Interface, path string, into *T) error {
	result := client.Get().AbsPath(path).SetHeader("Accept", "application/json").Do(ctx)
	if err := result.Error(); err != nil {
		return err
	}
	body, _ := result.Raw()
	return json.Unmarshal(body, into)
}
