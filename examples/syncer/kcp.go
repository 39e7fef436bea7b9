package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// kcpAPI is served by every kcp that Landfall supports.
const kcpAPI = "/apis/apis.kcp.io/v1alpha1/"

// kind is a kind that tenants can place.
type kind struct{ Group, Version, Resource, Kind string }

var configMaps = kind{"", "v1", "configmaps", "ConfigMap"}

func (k kind) path() string {
	if k.Group == "" {
		return "/api/" + k.Version + "/" + k.Resource
	}
	return "/apis/" + k.Group + "/" + k.Version + "/" + k.Resource
}

// connect returns a client for a workspace's URL. Its kinds are fixed, so it needs no discovery.
func (s *syncer) connect(url string) (client.Client, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), scheduling.AddToScheme(scheme), workload.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), meta.RESTScopeNamespace)
	mapper.Add(scheduling.GroupVersion.WithKind("Placement"), meta.RESTScopeRoot)
	mapper.Add(workload.GroupVersion.WithKind("SyncTarget"), meta.RESTScopeRoot)
	mapper.Add(workload.GroupVersion.WithKind("ClusterSyncRecord"), meta.RESTScopeRoot)
	mapper.Add(workload.GroupVersion.WithKind("SyncRecord"), meta.RESTScopeNamespace)
	return client.New(configFor(url), client.Options{HTTPClient: s.http, Scheme: scheme, Mapper: mapper})
}

// configFor asks for JSON, since virtual workspaces speak no protobuf. The credentials are in the HTTP client.
func configFor(url string) *rest.Config {
	return &rest.Config{Host: url, QPS: -1, ContentConfig: rest.ContentConfig{
		ContentType:          runtime.ContentTypeJSON,
		GroupVersion:         &schema.GroupVersion{},
		NegotiatedSerializer: clientgoscheme.Codecs.WithoutConversion(),
	}}
}

// get decodes the few fields that are needed, which spares a dependency on kcp's SDK.
func (s *syncer) get(ctx context.Context, url, path string, into any) error {
	c, err := rest.RESTClientForConfigAndClient(configFor(url), s.http)
	if err != nil {
		return err
	}
	body, err := c.Get().AbsPath(path).Do(ctx).Raw()
	if err != nil {
		return fmt.Errorf("reading %s: %w", path, err)
	}
	return json.Unmarshal(body, into)
}

// readExport returns the URL of the target's virtual workspace on each shard, and every kind that can be placed.
func (s *syncer) readExport(ctx context.Context) (urls []string, kinds []kind, err error) {
	var export, slice struct {
		Metadata metav1.ObjectMeta
		Status   struct{ VirtualWorkspaces, Endpoints []struct{ URL string } }
	}
	if err := s.get(ctx, s.providerURL, kcpAPI+"apiexports/"+s.export, &export); err != nil {
		return nil, nil, err
	}
	// Older kcp lists the URLs on the export. Newer kcp has a slice, which is empty until a workspace is bound.
	if len(export.Status.VirtualWorkspaces) == 0 {
		if err := s.get(ctx, s.providerURL, kcpAPI+"apiexportendpointslices/"+s.export, &slice); err != nil {
			return nil, nil, err
		}
	}
	for _, endpoint := range slices.Concat(export.Status.VirtualWorkspaces, slice.Status.Endpoints) {
		urls = append(urls, endpoint.URL)
	}
	if imported, found := export.Metadata.Annotations["workload.kcp.io/kinds"]; found {
		if err := json.Unmarshal([]byte(imported), &kinds); err != nil {
			return nil, nil, fmt.Errorf("reading the export's kinds: %w", err)
		}
	}
	return urls, append(kinds, configMaps, kind{"", "v1", "secrets", "Secret"}, kind{"", "v1", "serviceaccounts", "ServiceAccount"}), nil
}

// binding is the APIBinding through which the hub shows this target one workspace.
type binding struct {
	Metadata metav1.ObjectMeta
	Spec     struct{ PermissionClaims []claim }
	Status   struct{ AppliedPermissionClaims []claim }
}

type claim struct{ Group, Resource, State string }

// inForce reports whether a list through the binding is complete. kcp hides the
// objects of a claim that is not applied, and their list then looks empty.
func (b binding) inForce() bool {
	return b.Metadata.DeletionTimestamp == nil && !slices.ContainsFunc(b.Spec.PermissionClaims, func(c claim) bool {
		applied := slices.Contains(b.Status.AppliedPermissionClaims, claim{Group: c.Group, Resource: c.Resource})
		// On older kcp the hub leaves the claim on Events unaccepted.
		return c.Resource != "events" && (c.State != "Accepted" || !applied)
	})
}
