package render

import (
	"encoding/json"
	"slices"

	"sigs.k8s.io/yaml"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/cli/plugin/assess"
	"github.com/landfall-project/landfall/internal/cli/plugin/snapshot"
)

// Encode returns a document as json or yaml.
func Encode[D Document | CheckDocument | LocationsDocument](format string, document D) (string, error) {
	if format == "yaml" {
		encoded, err := yaml.Marshal(document)
		return string(encoded), err
	}
	encoded, err := json.MarshalIndent(document, "", "  ")
	return string(encoded) + "\n", err
}

// JSON returns a Status as a Document.
func JSON(status assess.Status) (string, error) { return Encode("json", documentOf(status)) }

// YAML returns a Status as a Document.
func YAML(status assess.Status) (string, error) { return Encode("yaml", documentOf(status)) }

func cleanAll(texts []string) []string {
	cleaned := make([]string, len(texts))
	for i, text := range texts {
		cleaned[i] = Clean(text)
	}
	return cleaned
}

// documentOf cleans each text: JSON escapes only some control characters, and "jq -r" restores those.
func documentOf(status assess.Status) Document {
	d := Document{
		APIVersion: DocumentAPIVersion,
		Kind:       DocumentKind,
		Namespace:  Clean(status.Namespace),
		Placements: []Placement{},
		Objects:    objectsOf(status),
		NotSynced:  omissionsOf(status.Omitted),
		Warnings:   []Warning{},
		Quotas:     quotasOf(status),
		Forbidden:  cleanAll(status.Forbidden),
		Unchecked:  cleanAll(status.Unchecked),
		OutOfDate:  Clean(status.Behind),
	}
	for _, p := range status.Placements {
		d.Placements = append(d.Placements, placementOf(p))
	}
	for _, object := range d.Objects {
		d.Warnings = append(d.Warnings, warningsOf(object)...)
	}
	return d
}

// CheckDocumentOf cleans each text, as documentOf does.
func CheckDocumentOf(forecast assess.Forecast) CheckDocument {
	d := CheckDocument{
		APIVersion: DocumentAPIVersion,
		Kind:       CheckDocumentKind,
		Result:     string(forecast.Outcome),
		Objects:    []CheckedObject{},
		NotSynced:  omissionsOf(forecast.Omitted),
		Warnings:   []Warning{},
		Unchecked:  forecast.Unread,
	}
	for _, item := range forecast.Items {
		object := objectOf(item.Item)
		d.Objects, d.Warnings = append(d.Objects, CheckedObject{object, Clean(item.Unchecked), cleanAll(item.Notes)}), append(d.Warnings, warningsOf(object)...)
	}
	return d
}

func warningsOf(object Object) (warnings []Warning) {
	for _, warning := range object.Warnings {
		warnings = append(warnings, Warning{object.Reference, object.Target, warning, warningAdvice(warning)})
	}
	return warnings
}

func omissionsOf(omitted []assess.Omission) []Omission {
	omissions := make([]Omission, len(omitted))
	for i, omission := range omitted {
		omissions[i] = Omission{referenceOf(omission.Object), omission.Reason}
	}
	return omissions
}

func placementOf(p assess.Placement) Placement {
	result := Placement{Name: Clean(p.Name), Ready: string(p.Ready), Warning: Clean(p.Warning), Targets: []Target{}}
	if p.Cause != nil {
		result.Reason, result.Message = Clean(p.Cause.Reason), Clean(p.Cause.Message)
	}
	for _, target := range p.Targets {
		counts := assess.Count(target.Items)
		result.Targets = append(result.Targets, Target{
			Name: Clean(target.Name), Role: Clean(target.Role), Reachable: target.Unreachable == nil,
			Synced: counts.Synced, Pending: counts.Pending, Failed: counts.Failed,
		})
	}
	return result
}

// objectsOf merges the items of Placements that share a target.
func objectsOf(status assess.Status) []Object {
	type key struct {
		object snapshot.Ref
		target string
		state  workload.State
	}
	objects, indexes := []Object{}, map[key]int{}
	for _, p := range status.Placements {
		for _, target := range p.Targets {
			for _, item := range target.Items {
				k := key{item.Object, item.Target, item.State}
				index, found := indexes[k]
				if !found {
					index, indexes[k] = len(objects), len(objects)
					objects = append(objects, objectOf(item))
				}
				if name := Clean(p.Name); !slices.Contains(objects[index].Placements, name) {
					objects[index].Placements = append(objects[index].Placements, name)
				}
			}
		}
	}
	for _, target := range status.Recorded {
		for _, item := range target.Items {
			objects = append(objects, objectOf(item))
		}
	}
	return objects
}

func objectOf(item assess.Item) Object {
	object := Object{
		Reference: referenceOf(item.Object),
		Target:    Clean(item.Target),
		State:     string(item.State),
		Deleting:  item.Deleting,
		Warnings:  cleanAll(item.Warnings),
		Made:      madeFor(item),
	}
	if e := item.Error; e != nil {
		object.Error = &Error{Clean(e.Operation), Clean(e.Reason), Clean(e.Actor), Clean(e.Message), e.Since.UTC(), item.Stale, Clean(e.Refuser), nil}
		for _, cause := range e.Causes {
			if cause.Field != "" {
				object.Error.Fields = append(object.Error.Fields, Clean(cause.Field))
			}
		}
	}
	if h := item.Health; h != nil {
		object.Health = &Health{Clean(h.Status), Clean(h.Reason), Clean(h.Message)}
	}
	return object
}

func referenceOf(ref snapshot.Ref) Reference {
	return Reference{Clean(ref.Group), Clean(ref.Kind), Clean(ref.Namespace), Clean(ref.Name)}
}
