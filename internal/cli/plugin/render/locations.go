package render

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"k8s.io/apimachinery/pkg/labels"

	api "github.com/landfall-project/landfall/internal/apis/requests/v1alpha1"
)

// LocationsDocumentKind is that of a LocationsDocument, which has the same version and promises as a Document.
const LocationsDocumentKind = "LocationReport"

// LocationsDocument is the output of "locations -o json|yaml".
type LocationsDocument struct {
	APIVersion string     `json:"apiVersion"`
	Kind       string     `json:"kind"`
	Locations  []Location `json:"locations"`
	// Incomplete says why Locations may lack some.
	Incomplete string `json:"incomplete,omitempty"`
}

// Location is one that a Placement may select.
type Location struct {
	Name      string `json:"name"`
	Workspace string `json:"workspace"`
	// Available is true if one of its targets can take a new Placement.
	Available   bool              `json:"available"`
	Labels      map[string]string `json:"labels"`
	Description string            `json:"description,omitempty"`
}

// LocationsDocumentOf cleans each text, as documentOf does.
func LocationsDocumentOf(answer api.LocationRequestStatus) LocationsDocument {
	d := LocationsDocument{APIVersion: DocumentAPIVersion, Kind: LocationsDocumentKind, Locations: []Location{}, Incomplete: Clean(answer.Message)}
	for _, given := range answer.Locations {
		location := Location{Clean(given.Name), Clean(given.Workspace), given.Available, map[string]string{}, strings.TrimSpace(Clean(given.Description))}
		for key, value := range given.Labels {
			location.Labels[Clean(key)] = Clean(value)
		}
		d.Locations = append(d.Locations, location)
	}
	return d
}

// Locations returns a table, whose labels are written as a selector takes them.
func Locations(d LocationsDocument) string {
	switch {
	case len(d.Locations) > 0:
	case d.Incomplete != "":
		return ""
	default:
		return "There is no Location: ask the operator.\n"
	}
	const none = "<none>"
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "NAME\tWORKSPACE\tAVAILABLE\tLABELS\tDESCRIPTION")
	for _, l := range d.Locations {
		fmt.Fprintf(table, "%s\t%s\t%t\t%s\t%s\n", l.Name, l.Workspace, l.Available, cmp.Or(labels.Set(l.Labels).String(), none), cmp.Or(l.Description, none))
	}
	_ = table.Flush() // A Builder does not fail.
	return out.String()
}
