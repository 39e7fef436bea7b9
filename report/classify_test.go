package report_test

import (
	"errors"
	"fmt"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

var (
	podsResource = schema.GroupResource{Resource: "pods"}
	specPath     = field.NewPath("spec")
)

func statusError(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func forbiddenError(message string) error {
	return apierrors.NewForbidden(podsResource, "x", errors.New(message))
}

func internalError(message string) error { return apierrors.NewInternalError(errors.New(message)) }

func invalidError(errs ...*field.Error) error {
	return apierrors.NewInvalid(schema.GroupKind{Kind: "Thing"}, "x", errs)
}

func TestReasons(t *testing.T) {
	const denial = `admission webhook "w" denied the request: `
	cases := map[workload.Reason]map[string]struct {
		err     error
		refuser string
	}{
		workload.ReasonInvalid: {
			"cluster IP out of range":     {err: invalidError(field.Invalid(specPath, []string{"1.2.3.4"}, "failed to allocate IP 1.2.3.4: the provided IP (1.2.3.4) is not in the valid range"))},
			"taken port and a bad field":  {err: invalidError(field.Invalid(specPath, 1, "provided port is already allocated"), field.Required(specPath.Child("a"), ""))},
			"undecodable body":            {err: apierrors.NewBadRequest(`Pod in version "v1" cannot be handled as a Pod: json: cannot unmarshal`)},
			"value poses as the detail":   {err: invalidError(field.Invalid(specPath, `x": field is immutable`, "must be a number"))},
			"map poses as the detail":     {err: invalidError(field.Invalid(specPath, map[string]string{"}: field is immutable": "}: may not change once set"}, "bad"))},
			"detail quotes the value":     {err: invalidError(field.Invalid(specPath, "x", `no volume "x is immutable"`))},
			"key poses as a webhook":      {err: invalidError(field.Required(field.NewPath(denial), ""))},
			"typed key poses as a quota":  {err: statusError(500, "failed to create typed patch object (a/b; /v1, Kind=Pod): .exceeded quota: q, : field not declared in schema")},
			"name breaks the typing text": {err: statusError(500, "failed to create typed patch object (a/b;): c; /v1, Kind=Role): .x: field not declared in schema")},
		},
		workload.ReasonImmutable: {
			"StatefulSet":        {err: invalidError(field.Forbidden(specPath, "updates to statefulset spec for fields other than 'replicas' are forbidden"))},
			"Pod":                {err: invalidError(field.Forbidden(specPath, "pod updates may not change fields other than `spec.containers[*].image`"))},
			"RoleBinding":        {err: invalidError(field.Invalid(specPath, struct{ Name string }{"a"}, "cannot change roleRef"))},
			"CEL without value":  {err: invalidError(field.Invalid(specPath, field.OmitValueType{}, "failed rule: self == oldSelf"))},
			"value in Go syntax": {err: invalidError(field.Invalid(specPath, map[string]any{"a: b": make(chan int)}, "field is immutable"))},
		},
		workload.ReasonTooLarge: {
			"annotations": {err: invalidError(field.TooLong(field.NewPath("metadata", "annotations"), "", 262144))},
			"gRPC":        {err: statusError(500, "rpc error: code = ResourceExhausted desc = trying to send message larger than max (3 vs. 2)")},
		},
		workload.ReasonAdmissionDenied: {
			"mutating policy":          {statusError(403, "policy 'm' with binding 'b' denied request: no such key"), "m"},
			"quota wants limits":       {forbiddenError("failed quota: q: must specify limits.cpu for: app"), "q"},
			"no quota covers it":       {err: statusError(500, "insufficient quota to match these scopes: [{PriorityClass In [high]}]")},
			"PriorityClass":            {err: forbiddenError("no PriorityClass with name high was found")},
			"webhook poses as a quota": {statusError(403, denial+"exceeded quota: q, requested: pods=1"), "w"},
			"webhook poses as down":    {statusError(500, denial+`failed calling webhook "v": dial tcp`), "w"},
			"policy poses as RBAC":     {forbiddenError(`ValidatingAdmissionPolicy 'p' denied request: User "u" cannot get path "/"`), "p"},
			"name poses as a quota":    {err: apierrors.NewForbidden(podsResource, `x" is forbidden: exceeded quota: q, `, errors.New("no"))},
		},
		workload.ReasonQuotaExceeded: {
			"wrapped": {fmt.Errorf("applying: %w", forbiddenError("exceeded quota: q, requested: pods=1")), "q"},
		},
		workload.ReasonConflict: {
			"cluster IP":     {err: invalidError(field.Invalid(specPath, []string{"fd00::1"}, "failed to allocate IP fd00::1: provided IP is already allocated"))},
			"no node ports":  {err: internalError("failed to allocate a nodePort: range is full")},
			"no cluster IPs": {err: internalError(`failed to allocate a serviceIP for Service "x": range is full`)},
			"health port":    {err: internalError("failed to allocate requested HealthCheck NodePort 30001: provided port is already allocated")},
			"name":           {err: apierrors.NewAlreadyExists(podsResource, "x")},
		},
		workload.ReasonAdmissionUnavailable: {
			"bad patch":       {internalError(`failed calling webhook "a.b.svc": received undecodable patch in webhook response`), "a.b.svc"},
			"conversion":      {err: statusError(500, `conversion webhook for a/v1, Kind=B failed: Post "https://c.d.svc": EOF`)},
			"mutating policy": {statusError(403, `policy "m" denied request: failed to configure policy: no paramKind`), "m"},
		},
		workload.ReasonForbidden: {
			"list":       {err: apierrors.NewForbidden(podsResource, "", errors.New(`User "u" cannot list resource "pods" in API group "" at the cluster scope`))},
			"escalation": {err: forbiddenError("user \"u\" (groups=[\"g\"]) is attempting to grant RBAC permissions not currently held:\n{}")},
			"proxy":      {err: apierrors.NewGenericServerResponse(403, "GET", podsResource, "", "forbidden: go away", 0, true)},
		},
		workload.ReasonAPINotServed: {
			"CRD is leaving": {err: forbiddenError("create not allowed while custom resource definition is terminating")},
			"verb":           {err: apierrors.NewMethodNotSupported(podsResource, "patch")},
		},
		workload.ReasonTargetUnavailable: {
			"409":           {err: apierrors.NewConflict(podsResource, "x", errors.New("the object has been modified"))},
			"410":           {err: apierrors.NewResourceExpired("too old resource version")},
			"429":           {err: apierrors.NewTooManyRequests("slow down", 1)},
			"503":           {err: apierrors.NewServiceUnavailable("shutting down")},
			"proxy's 500":   {err: apierrors.NewGenericServerResponse(500, "GET", podsResource, "", "<html>", 0, true)},
			"etcd":          {err: statusError(500, "etcdserver: leader changed")},
			"etcd's gRPC":   {err: statusError(500, "rpc error: code = Unavailable desc = connection error")},
			"starting":      {err: forbiddenError("not yet ready to handle request")},
			"being deleted": {err: statusError(409, `object is being deleted: pods "x" already exists`)},
		},
		workload.ReasonUnknown: {
			"500":             {err: internalError("something new")},
			"object vanished": {err: apierrors.NewNotFound(podsResource, "x")},
			"empty":           {err: errors.New("")},
		},
	}
	for reason, named := range cases {
		for name, c := range named {
			t.Run(string(reason)+"/"+name, func(t *testing.T) {
				got := redactorFor(nil).Describe(workload.OperationUpdate, c.err)
				if got.Reason != reason || got.Refuser != c.refuser {
					t.Errorf("got %+v, want refuser %q", got, c.refuser)
				}
				checkBounds(t, got)
			})
		}
	}
}

func TestOnlyTheStorageSaysGone(t *testing.T) {
	forged := apierrors.NewNotFound(schema.GroupResource{Resource: `admission webhook "w" denied the request: pods`}, "x")
	for name, c := range map[string]struct {
		err  error
		gone bool
	}{
		"object":        {apierrors.NewNotFound(schema.GroupResource{Group: "apps", Resource: "deployments"}, "x"), true},
		"namespace":     {apierrors.NewNotFound(schema.GroupResource{Resource: "namespaces"}, copyNamespace), true},
		"webhook":       {forged, false},
		"unserved kind": {apierrors.NewGenericServerResponse(404, "DELETE", podsResource, "x", "404 page not found", 0, true), false},
	} {
		if got := redactorFor(nil).Describe(workload.OperationDelete, c.err); (got == nil) != c.gone {
			t.Errorf("%s: got %+v, want gone = %t", name, got, c.gone)
		}
	}
}
