package soak_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/landfall-project/landfall/internal/sandbox"
	h "github.com/landfall-project/landfall/test/internal/harness"
)

// cause is a tenant's request after which a copy may be deleted.
type cause struct {
	at time.Time
	// Either an object or a namespace was deleted, a region was left, or the workload APIs were unbound.
	deleted h.Object
	left    string
	unbound bool
}

func (c cause) deletes(object h.Object) bool {
	return c.deleted == object || object.Namespace != "" && c.deleted == h.Namespace(object.Namespace)
}

func (c cause) covers(object h.Object, cluster string) bool {
	return c.deletes(object) || object.Kind != volume.Kind && (c.left == cluster || c.unbound && isImported(object))
}

// checkDeletes requires a cause for each delete in the clusters' audit logs. One
// cause covers one copy of an object, and not the next one of the same name.
func checkDeletes(ctx context.Context, tenants []*tenant, clusters map[string]*h.Cluster) (count int, err error) {
	var errs []error
	for name, cluster := range clusters {
		writes, err := cluster.Servers.Writes()
		if err != nil {
			return 0, err
		}
		type key struct{ resource, namespace, name string }
		deletes, exists := map[key]int{}, map[key]bool{}
		for _, write := range writes {
			k := key{write.Resource, write.Namespace, write.Name}
			if write.Code == http.StatusCreated {
				exists[k] = true
			}
			if !strings.HasPrefix(write.Verb, "delete") {
				continue
			}
			if exists[k] && write.Code < http.StatusMultipleChoices {
				exists[k] = false
				deletes[k]++
				count++
			}
			u, object := originOf(tenants, name, write)
			if u == nil {
				errs = append(errs, fmt.Errorf("%s: a delete of something that no tenant made: %+v", name, write))
				continue
			}
			causes := slices.DeleteFunc(slices.Clone(u.causes), func(c cause) bool { return c.at.After(write.Time) || !c.covers(object, name) })
			if len(causes) < max(deletes[k], 1) {
				errs = append(errs, u.about(object, fmt.Errorf("deleted without cause on %s at %s", name, write.Time)))
			}
		}
	}
	for _, u := range tenants {
		for object, uid := range u.firstCopies {
			if now, err := clusters[u.home].Find(ctx, u.Copy(u.home, object)); err != nil || now.GetUID() != uid {
				errs = append(errs, u.about(object, errors.Join(errors.New("it has not kept its first copy"), err)))
			}
		}
	}
	return count, errors.Join(errs...)
}

// originOf returns the tenant and the object whose copy a write was to.
func originOf(tenants []*tenant, cluster string, write sandbox.Write) (*tenant, h.Object) {
	for _, u := range tenants {
		for _, namespace := range namespaces {
			onCluster := u.ClusterNamespace(cluster, namespace)
			if write.Resource == "namespaces" && write.Name == onCluster {
				return u, h.Namespace(namespace)
			}
			for _, object := range append([]h.Object{volume}, editable...) {
				if write.Namespace == onCluster && write.Resource == strings.ToLower(object.Kind)+"s" {
					object.Name = write.Name
					return u, object.In(namespace)
				}
			}
		}
	}
	return nil, h.Object{}
}
