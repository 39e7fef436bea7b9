package render

import "time"

// The type of a Document. Within this version fields can be added, and are never changed or removed.
const (
	DocumentAPIVersion = "cli.scheduling.kcp.io/v1"
	DocumentKind       = "PlacementReport"
)

// Document is the output of "status -o json|yaml". It shares no type with the
// APIs, so that they can change and it does not. Its lists are never null.
type Document struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Namespace is set if the Document covers only that one.
	Namespace  string      `json:"namespace,omitempty"`
	Placements []Placement `json:"placements"`
	// Objects has one entry for each object and target.
	Objects   []Object   `json:"objects"`
	NotSynced []Omission `json:"notSynced"`
	// Warnings has one entry for each warning in Objects.
	Warnings []Warning `json:"warnings"`
	// Quotas has one entry for each quota, namespace and target.
	Quotas []Quota `json:"quotas,omitempty"`
	// Forbidden names the resources that the user may not watch.
	Forbidden []string `json:"forbidden"`
	// Unchecked names the resources that the user may not watch all of, so that a warning about a role may be missing.
	Unchecked []string `json:"unchecked,omitempty"`
	// OutOfDate is set, with --watch, while the connection is lost.
	OutOfDate string `json:"outOfDate,omitempty"`
}

// Placement is a Placement in a Document.
type Placement struct {
	Name string `json:"name"`
	// Ready is True, False or Unknown.
	Ready   string `json:"ready"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
	// Warning is the message of the Placement's condition Warning.
	Warning string   `json:"warning,omitempty"`
	Targets []Target `json:"targets"`
}

// Target is a Placement's target.
type Target struct {
	Name      string `json:"name"`
	Role      string `json:"role"`
	Reachable bool   `json:"reachable"`
	Synced    int32  `json:"synced"`
	Pending   int32  `json:"pending"`
	Failed    int32  `json:"failed"`
}

// Reference names an object.
type Reference struct {
	Group     string `json:"group"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

// Object is one object on one target.
type Object struct {
	Reference
	Target     string   `json:"target,omitempty"`
	Placements []string `json:"placements,omitempty"`
	// State is Synced, Pending, Failed, Unknown or Retained.
	State    string   `json:"state"`
	Deleting bool     `json:"deleting,omitempty"`
	Error    *Error   `json:"error,omitempty"`
	Health   *Health  `json:"health,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
	// Made lists a CronJob's last runs, newest first, or a StatefulSet's claims.
	Made []Made `json:"made,omitempty"`
}

// Made is something that the cluster has made for an object.
type Made struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Phase is Active, Succeeded or Failed for a Job, and Bound or Pending for a PersistentVolumeClaim.
	Phase string `json:"phase"`
}

// Error is why an attempt failed.
type Error struct {
	Operation string    `json:"operation"`
	Reason    string    `json:"reason"`
	Actor     string    `json:"actor"`
	Message   string    `json:"message"`
	Since     time.Time `json:"since"`
	Stale     bool      `json:"stale,omitempty"`
	// Refuser names the webhook, policy or quota that refused, and Fields has the paths of those at fault.
	Refuser string   `json:"refuser,omitempty"`
	Fields  []string `json:"fields,omitempty"`
}

// Health says whether the current revision is running.
type Health struct {
	Status  string `json:"status"`
	Reason  string `json:"reason,omitempty"`
	Message string `json:"message,omitempty"`
}

// Warning is one warning about one object on one target.
type Warning struct {
	Reference
	Target  string `json:"target,omitempty"`
	Message string `json:"message"`
	// Advice says what to do.
	Advice string `json:"advice"`
}

// Quota is one that a target imposes on a namespace.
type Quota struct {
	Namespace string `json:"namespace"`
	Target    string `json:"target"`
	Name      string `json:"name"`
	// Scopes limit it to the objects that meet them all.
	Scopes    []string        `json:"scopes,omitempty"`
	Resources []QuotaResource `json:"resources"`
	// Stale is true if it is only the last known.
	Stale bool `json:"stale,omitempty"`
}

// QuotaResource is one limit of a Quota. Hard and Used are quantities, and Used is absent until the cluster has counted.
type QuotaResource struct {
	Name string `json:"name"`
	Hard string `json:"hard"`
	Used string `json:"used,omitempty"`
	Full bool   `json:"full,omitempty"`
}

// Omission is an object that is copied to no cluster.
type Omission struct {
	Reference
	Reason string `json:"reason"`
}

// CheckDocumentKind is that of a CheckDocument, which has the same version and promises as a Document.
const CheckDocumentKind = "CheckReport"

// CheckDocument is the output of "check -o json|yaml".
type CheckDocument struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	// Result is Accepted, Refused or Incomplete, as the exit code is 0, 1 or 2.
	Result    string          `json:"result"`
	Objects   []CheckedObject `json:"objects"`
	NotSynced []Omission      `json:"notSynced"`
	Warnings  []Warning       `json:"warnings"`
	Unchecked []string        `json:"unchecked,omitempty"`
}

// CheckedObject is an Object as it would be after an apply. Its State is Synced, Failed or Unknown.
type CheckedObject struct {
	Object
	// NotChecked says why it is Unknown.
	NotChecked string `json:"notChecked,omitempty"`
	// Notes say where the dry run differed from a real apply.
	Notes []string `json:"notes,omitempty"`
}
