package catalog

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

func kind(group, name, resource string, short ...string) Kind {
	version := schema.GroupVersion{Group: group, Version: "v1"}
	return Kind{GroupKind: version.WithKind(name).GroupKind(), Resource: version.WithResource(resource), ShortNames: short, Namespaced: true}
}

func global(group, name, resource string) Kind {
	k := kind(group, name, resource)
	k.Namespaced = false
	return k
}

func TestResolve(t *testing.T) {
	kinds := Catalog{
		kind("apps", "Deployment", "deployments", "deploy"),
		kind("serving.example.com", "Service", "services"), kind("", "Service", "services", "svc"),
		kind("a.example.com", "Widget", "widgets"), kind("b.example.com", "Widget", "widgets"),
	}
	for typed, want := range map[string]string{
		"deploy": "Deployment.apps", "Deployment": "Deployment.apps", "deployment.apps": "Deployment.apps", "deployments.v1.apps": "Deployment.apps",
		"services": "Service", "service.serving.example.com": "Service.serving.example.com",
		"widget":    `"widget" is ambiguous: write widgets.a.example.com or widgets.b.example.com`,
		"pods.apps": `this workspace has no kind "pods.apps"`,
	} {
		resolved, err := kinds.Resolve(typed)
		got := resolved.String()
		if err != nil {
			got, _, _ = strings.Cut(err.Error(), ";")
		}
		if got != want {
			t.Errorf("Resolve(%q) = %s, want %s", typed, got, want)
		}
	}
}

func TestClassify(t *testing.T) {
	bound := []schema.GroupResource{{Group: "apps", Resource: "deployments"}}
	for _, c := range []struct {
		kind                    Kind
		withBinding, withoutOne Sync
	}{
		{kind("", "Secret", "secrets"), Synced, Synced},
		{kind("apps", "Deployment", "deployments"), Synced, Presumed},
		{kind("example.com", "Widget", "widgets"), Unsynced, Presumed},
		{kind("", "ResourceQuota", "resourcequotas"), Unsynced, Unsynced},
		{kind("", "Event", "events"), Internal, Internal},
		{kind("rbac.authorization.k8s.io", "Role", "roles"), Unsynced, Unsynced},
		{global("rbac.authorization.k8s.io", "ClusterRole", "clusterroles"), Unsynced, Unsynced},
		{global("apiextensions.k8s.io", "CustomResourceDefinition", "customresourcedefinitions"), Unsynced, Unsynced},
		{global("admissionregistration.k8s.io", "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"), Unsynced, Unsynced},
		{global("example.com", "ClusterWidget", "clusterwidgets"), Unsynced, Unsynced},
		{global("", "Namespace", "namespaces"), Internal, Internal},
		{global("certificates.k8s.io", "CertificateSigningRequest", "certificatesigningrequests"), Internal, Internal},
		{global("apis.kcp.io", "APIBinding", "apibindings"), Internal, Internal},
		{kind("workload.kcp.io", "SyncRecord", "syncrecords"), Internal, Internal},
	} {
		if with, without := classify(c.kind, bound, true), classify(c.kind, nil, false); with != c.withBinding || without != c.withoutOne {
			t.Errorf("%s is %v with the binding and %v without, want %v and %v", c.kind.Kind, with, without, c.withBinding, c.withoutOne)
		}
	}
}
