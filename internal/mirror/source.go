package mirror

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Source lists and watches one resource.
type Source struct {
	list  func(context.Context, metav1.ListOptions) (runtime.Object, error)
	watch func(context.Context, metav1.ListOptions) (watch.Interface, error)
	// labels and fields are the selectors of every request.
	labels, fields string
}

// Resource is a dynamic or a metadata client of one resource.
type Resource[L runtime.Object] interface {
	List(context.Context, metav1.ListOptions) (L, error)
	Watch(context.Context, metav1.ListOptions) (watch.Interface, error)
}

// FromResource reads a resource through a dynamic or a metadata client.
func FromResource[L runtime.Object](resource Resource[L]) Source {
	return Source{
		list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return resource.List(ctx, options)
		},
		watch: resource.Watch,
	}
}

// FromClient reads the resource of a typed, empty list, in one namespace or in all.
func FromClient(c client.WithWatch, emptyList client.ObjectList, namespace string) Source {
	newList := func() client.ObjectList { return emptyList.DeepCopyObject().(client.ObjectList) }
	convert := func(options metav1.ListOptions) *client.ListOptions {
		return &client.ListOptions{Namespace: namespace, Limit: options.Limit, Continue: options.Continue, Raw: &options}
	}
	return Source{
		list: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := newList()
			return list, c.List(ctx, list, convert(options))
		},
		watch: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, newList(), convert(options))
		},
	}
}

func (s Source) selectors() metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: s.labels, FieldSelector: s.fields}
}

// Labelled narrows a Source to the objects with one label.
func (s Source) Labelled(key, value string) Source {
	s.labels = key + "=" + value
	return s
}

// Named narrows a Source to one object. RBAC then needs only that name.
func (s Source) Named(name string) Source { return s.Where("metadata.name=" + name) }

// Where narrows a Source by a field selector.
func (s Source) Where(selector string) Source {
	s.fields = selector
	return s
}

// Checked makes a watch fail unless check passes once it has started. A watch ends
// with its server, so what check finds out about that server holds while the Mirror is current.
func (s Source) Checked(check func(context.Context) error) Source {
	start := s.watch
	s.watch = func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
		w, err := start(ctx, options)
		if err != nil {
			return nil, err
		}
		if err := check(ctx); err != nil {
			w.Stop()
			return nil, err
		}
		return w, nil
	}
	return s
}
