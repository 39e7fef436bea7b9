package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	scheduling "github.com/landfall-project/landfall/apis/scheduling/v1alpha1"
	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	requests "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
	"github.com/landfall-project/landfall/internal/sandbox"
)

var scheme = func() *runtime.Scheme {
	s := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientgoscheme.AddToScheme(s), scheduling.AddToScheme(s), workload.AddToScheme(s), requests.AddToScheme(s)))
	return s
}()

// Object names an object. One with no namespace is cluster-scoped.
type Object struct {
	schema.GroupVersionKind
	Namespace, Name string
}

// Named returns an object of the namespace default.
func Named(apiVersion, kind, name string) Object {
	return Object{schema.FromAPIVersionAndKind(apiVersion, kind), "default", name}
}

// ConfigMap names one in the namespace default.
func ConfigMap(name string) Object { return Named("v1", "ConfigMap", name) }

// Deployment names one in the namespace default.
func Deployment(name string) Object { return Named("apps/v1", "Deployment", name) }

// Namespace names one.
func Namespace(name string) Object { return Named("v1", "Namespace", name).In("") }

// In returns the object of that name in another namespace.
func (o Object) In(namespace string) Object {
	o.Namespace = namespace
	return o
}

// Reference returns the object as records and Placements name it.
func (o Object) Reference() workload.ObjectReference {
	return workload.ObjectReference{Group: o.Group, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

func (o Object) String() string { return o.Reference().String() }

func (o Object) empty() *unstructured.Unstructured {
	u := &unstructured.Unstructured{}
	u.SetGroupVersionKind(o.GroupVersionKind)
	u.SetNamespace(o.Namespace)
	u.SetName(o.Name)
	return u
}

// User is an account in the hands of one test. Its methods end the test on an
// error, unless they return one.
type User struct {
	T       testing.TB
	Account *sandbox.Account
	Client  client.WithWatch
}

// As returns a User for an account of kcp or of a cluster.
func As(t testing.TB, account *sandbox.Account) *User {
	t.Helper()
	config := rest.CopyConfig(account.Config)
	config.ContentType, config.WarningHandler = runtime.ContentTypeJSON, rest.NoWarnings{}
	c, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	Check(t, err)
	return &User{t, account, c}
}

// Kubectl runs kubectl. It costs far more than the other methods.
func (u *User) Kubectl(args ...string) string {
	u.T.Helper()
	out, err := u.Account.Kubectl(u.T.Context(), args...)
	Check(u.T, err)
	return out
}

// Apply applies YAML documents, server side, after formatting them with args. The default namespace is default.
func (u *User) Apply(manifests string, args ...any) {
	u.T.Helper()
	decoder := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(fmt.Appendf(nil, manifests, args...)), 4096)
	for {
		object := &unstructured.Unstructured{}
		if err := decoder.Decode(&object.Object); errors.Is(err, io.EOF) {
			return
		} else if Check(u.T, err); len(object.Object) == 0 {
			continue
		}
		if object.GetNamespace() == "" {
			object.SetNamespace("default") // The client drops it for a cluster-scoped kind.
		}
		if namespaced, err := u.Client.IsObjectNamespaced(object); err == nil && !namespaced {
			object.SetNamespace("")
		}
		Check(u.T, u.Client.Apply(u.T.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("test"), client.ForceOwnership))
	}
}

// Patch sends a JSON merge patch, after formatting it with args.
func (u *User) Patch(object Object, patch string, args ...any) {
	u.T.Helper()
	Check(u.T, u.Client.Patch(u.T.Context(), object.empty(), client.RawPatch(types.MergePatchType, fmt.Appendf(nil, patch, args...))))
}

// Delete deletes an object, and does not wait for it to go.
func (u *User) Delete(object Object) {
	u.T.Helper()
	Check(u.T, u.Client.Delete(u.T.Context(), object.empty(), client.PropagationPolicy("Background")))
}

// Find reads an object.
func (u *User) Find(ctx context.Context, object Object) (*unstructured.Unstructured, error) {
	found := object.empty()
	return found, u.Client.Get(ctx, client.ObjectKeyFromObject(found), found)
}

// Get reads an object that must exist.
func (u *User) Get(object Object) *unstructured.Unstructured {
	u.T.Helper()
	found, err := u.Find(u.T.Context(), object)
	Check(u.T, err)
	return found
}

// Await waits until an object exists and passes the checks, and returns it.
func (u *User) Await(object Object, checks ...func(*unstructured.Unstructured) error) (found *unstructured.Unstructured) {
	u.T.Helper()
	Eventually(u.T, object.String(), func(ctx context.Context) (err error) {
		if found, err = u.Find(ctx, object); err != nil {
			return err
		}
		return all(found, checks)
	})
	return found
}

// AwaitGone waits until an object does not exist.
func (u *User) AwaitGone(object Object) {
	u.T.Helper()
	Eventually(u.T, object.String()+" to go", func(ctx context.Context) error {
		_, err := u.Find(ctx, object)
		switch {
		case apierrors.IsNotFound(err):
			return nil
		case err == nil:
			return errors.New("it exists")
		default:
			return err
		}
	})
}

// Field is a check that a field, printed, has a value. An absent field prints as <nil>.
func Field(want string, path ...string) func(*unstructured.Unstructured) error {
	return func(object *unstructured.Unstructured) error {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		if got := fmt.Sprint(value); got != want {
			return fmt.Errorf("%v is %s, want %s", path, got, want)
		}
		return nil
	}
}

func all[T any](value T, checks []func(T) error) error {
	var errs []error
	for _, check := range checks {
		errs = append(errs, check(value))
	}
	return errors.Join(errs...)
}
