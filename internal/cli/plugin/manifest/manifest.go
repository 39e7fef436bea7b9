// Package manifest finds which objects some manifests name. kubectl's resource
// builder decodes them, once they are known to be within the limits.
package manifest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/cli-runtime/pkg/resource"

	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/placement"
)

// Object is what a manifest says of one object.
type Object struct {
	snapshot.Ref
	Skip placement.SkipReason
	// Content can hold Secret values.
	Content *unstructured.Unstructured
}

// Read returns the objects that "kubectl apply" would take with the same -f, -R
// and -k. Each has the namespace that its manifest gives, if any.
func Read(ctx context.Context, options resource.FilenameOptions, stdin io.Reader) ([]Object, error) {
	sources, err := sourcesOf(ctx, options, stdin)
	if err != nil {
		return nil, err
	}
	var objects []Object
	for _, source := range sources {
		found, err := source.objects()
		if err != nil {
			return nil, fmt.Errorf("%s: %s", source.name, explain(err))
		}
		objects = append(objects, found...)
	}
	if len(objects) == 0 {
		return nil, errors.New("there is no object in the manifests")
	}
	return objects, nil
}

func (s source) objects() ([]Object, error) {
	text, err := s.text()
	if err != nil {
		return nil, err
	}
	if err := checkLimits(text); err != nil {
		return nil, err
	}
	var objects []Object
	builder := resource.NewLocalBuilder().Unstructured().Stream(strings.NewReader(text), "a document").Flatten()
	err = builder.Do().Visit(func(info *resource.Info, _ error) error {
		object := info.Object.(*unstructured.Unstructured)
		kind := object.GroupVersionKind()
		switch {
		case kind.Version == "":
			return errors.New("an object has no valid apiVersion")
		case info.Name == "":
			return fmt.Errorf("a %s has no metadata.name that is a string; kubectl apply needs one too, and wait takes a generated name as KIND/NAME", kind.Kind)
		}
		ref := snapshot.Ref{GroupKind: kind.GroupKind(), Namespace: info.Namespace, Name: info.Name}
		objects = append(objects, Object{ref, placement.Skip(ref.GroupKind, object), object})
		return nil
	})
	return objects, err
}

// rewordings make the libraries' errors plain. The last cuts one off where it starts to
// quote a manifest, which can hold a Secret.
var rewordings = []struct{ pattern, replacement string }{
	{`.*Unstructured is not a list.*`, "it has a List within a List, which kubectl refuses too"},
	{`.*cannot unmarshal (\w+) into Go value.*`, "a document is a YAML or JSON $1, not a Kubernetes object"},
	{`unable to decode "a document": `, ""},
	{"(?s)(?:( in)? '?\\{|:? (`|map\\[|\\[\\]interface)|, key: |(unknown anchor|document separator|literal source)).*", "$3"},
}

func explain(err error) string {
	message := err.Error()
	for _, r := range rewordings {
		message = regexp.MustCompile(r.pattern).ReplaceAllString(message, r.replacement)
	}
	return message
}
