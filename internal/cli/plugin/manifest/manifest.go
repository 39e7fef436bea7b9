// Package manifest finds which objects some manifests name.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
	"github.com/landfall-project/landfall/internal/textfile"
	"github.com/landfall-project/landfall/placement"
)

// Object is what a manifest says of one object.
type Object struct {
	snapshot.Ref
	Skip placement.SkipReason
}

// Read returns the objects in files, directories and "-", in order. Each has the
// namespace that its manifest gives, if any. It takes the files that "kubectl apply" would.
func Read(paths []string, recursive bool, stdin io.Reader) ([]Object, error) {
	var objects []Object
	for _, path := range paths {
		files, err := filesOf(path, recursive)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			found, err := readFile(file, stdin)
			if err != nil {
				return nil, err
			}
			objects = append(objects, found...)
		}
	}
	if len(objects) == 0 {
		return nil, fmt.Errorf("there is no object in %s", strings.Join(paths, ", "))
	}
	return objects, nil
}

func filesOf(path string, recursive bool) ([]string, error) {
	if strings.HasPrefix(path, "https://") || strings.HasPrefix(path, "http://") {
		return nil, errors.New("-f takes no URL; pipe the manifest to -f - instead")
	}
	if info, err := os.Stat(path); path == "-" || err != nil || !info.IsDir() {
		return []string{path}, nil //nolint:nilerr // Reading the file reports it.
	}
	var files []string
	err := fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return fmt.Errorf("%s: %w", path, err)
		case entry.IsDir() && name != "." && !recursive:
			return fs.SkipDir
		case !entry.IsDir() && slices.Contains([]string{".json", ".yaml", ".yml"}, filepath.Ext(name)):
			files = append(files, filepath.Join(path, name))
		}
		return nil
	})
	return files, err
}

func readFile(path string, stdin io.Reader) ([]Object, error) {
	var (
		data []byte
		err  error
	)
	if path == "-" {
		path = "standard input"
		data, err = io.ReadAll(stdin)
	} else {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("reading a manifest: %w", err)
	}
	documents, err := textfile.Documents(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var objects []Object
	for _, document := range documents {
		found, err := objectsIn(document.JSON, metav1.TypeMeta{})
		if err != nil {
			return nil, fmt.Errorf("%s: the document at line %d: %w", path, document.Line, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// objectsIn reads an object or a list. The items of a typed list, such as a ConfigMapList, may leave their type to it.
func objectsIn(document []byte, inherited metav1.TypeMeta) ([]Object, error) {
	object := struct {
		metav1.TypeMeta
		Metadata struct {
			Namespace   string            `json:"namespace"`
			Name        string            `json:"name"`
			Labels      map[string]string `json:"labels"`
			Annotations map[string]string `json:"annotations"`
		} `json:"metadata"`
		Items          json.RawMessage `json:"items"`
		PullSecrets    any             `json:"imagePullSecrets"`
		AutomountToken any             `json:"automountServiceAccountToken"`
	}{TypeMeta: inherited}
	if err := json.Unmarshal(document, &object); err != nil {
		if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && mistyped.Field != "" {
			return nil, fmt.Errorf("%s has the wrong type; a value that looks like a number or a boolean needs quotes", mistyped.Field)
		}
		return nil, errors.New("it is not a Kubernetes object")
	}
	version, err := schema.ParseGroupVersion(object.APIVersion)
	itemKind, listName := strings.CutSuffix(object.Kind, "List")
	switch {
	case listName && (object.Items != nil || itemKind == ""):
		return objectsInList(object.Items, metav1.TypeMeta{APIVersion: object.APIVersion, Kind: itemKind})
	case object.Kind == "" || version.Version == "" || err != nil:
		return nil, errors.New("it needs an apiVersion and a kind")
	case object.Metadata.Name == "":
		return nil, fmt.Errorf("the %s has no metadata.name; wait on a generated name as KIND/NAME", object.Kind)
	}
	kind := version.WithKind(object.Kind).GroupKind()
	// Of all that is beside metadata, Skip reads only a ServiceAccount's settings.
	outline := &unstructured.Unstructured{Object: map[string]any{"imagePullSecrets": object.PullSecrets, "automountServiceAccountToken": object.AutomountToken}}
	outline.SetName(object.Metadata.Name)
	outline.SetLabels(object.Metadata.Labels)
	outline.SetAnnotations(object.Metadata.Annotations)
	skip := placement.Skip(kind, outline)
	return []Object{{Ref: snapshot.Ref{GroupKind: kind, Namespace: object.Metadata.Namespace, Name: object.Metadata.Name}, Skip: skip}}, nil
}

func objectsInList(list json.RawMessage, itemType metav1.TypeMeta) ([]Object, error) {
	var items []json.RawMessage
	if list != nil && json.Unmarshal(list, &items) != nil {
		return nil, errors.New("items is not a list")
	}
	if itemType.Kind == "" {
		itemType = metav1.TypeMeta{}
	}
	var objects []Object
	for i, item := range items {
		found, err := objectsIn(item, itemType)
		if err != nil {
			return nil, fmt.Errorf("item %d: %w", i+1, err)
		}
		objects = append(objects, found...)
	}
	return objects, nil
}
