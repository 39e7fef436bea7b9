package refusal

import (
	"regexp"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/redact"
)

// textSource is which text a rule reads.
type textSource int

const (
	// fromStatus is a Status's message, less the preamble that names the object.
	fromStatus textSource = iota
	// fromCause is the detail of a field's cause, less the echoed value.
	fromCause
	// fromClient is an error that arose without an answer from the server.
	fromClient
)

// textRule tells a cause by how a text begins. Users choose names, keys and
// values, so no pattern may look past a place where those can stand.
type textRule struct {
	source textSource
	reason workload.Reason
	// pattern can capture the refuser, and mark with an empty group "detail"
	// where the words worth showing begin. Without a lead, all of them are.
	pattern *regexp.Regexp
	lead    string
}

func newTextRule(source textSource, reason workload.Reason, pattern, lead string) textRule {
	return textRule{source, reason, regexp.MustCompile(`^(?:` + pattern + `)`), lead}
}

const (
	deniedByWebhook = `admission webhook "(?P<refuser>[^"]*)" denied the request`
	callingWebhook  = `failed calling webhook "(?P<refuser>[^"]*)"`
	deniedByPolicy  = `(?:(?:Validating|Mutating)AdmissionPolicy|policy) ['"](?P<refuser>[^'"]*)['"](?: with binding '[^']*')? denied request: `
	detailFollows   = `(?P<detail>)`

	leadWebhookDown = `admission webhook "{refuser}" cannot be called`
	leadCredentials = "{server} does not accept the syncer's credentials"
	leadRights      = "the syncer lacks the rights for this request to {server}"
	leadNotServed   = "{server} does not serve this kind"
	leadTimeout     = "{server} did not answer in time"
	leadTooLarge    = "the object is larger than {server} accepts"
	leadConnection  = "the connection to {server} failed"
)

// textRules is every match on text that decides a reason. The first match wins.
var textRules = []textRule{
	newTextRule(fromStatus, workload.ReasonAdmissionDenied, deniedByWebhook+` without explanation`, `admission webhook "{refuser}" denied the request without explanation`),
	newTextRule(fromStatus, workload.ReasonAdmissionDenied, deniedByWebhook+`:?`+detailFollows, `admission webhook "{refuser}" denied the request`),
	// What follows a failed call is addresses and error pages, so it only picks our words.
	newTextRule(fromStatus, workload.ReasonAdmissionUnavailable, callingWebhook+`.*(?:deadline exceeded|i/o timeout|Timeout exceeded)`, leadWebhookDown+": it did not answer in time"),
	newTextRule(fromStatus, workload.ReasonAdmissionUnavailable, callingWebhook+`.*(?:x509|tls): `, leadWebhookDown+": the TLS handshake failed"),
	newTextRule(fromStatus, workload.ReasonAdmissionUnavailable, callingWebhook+`.*(?:dial tcp|no endpoints available|service "[^"]*" not found)`, leadWebhookDown+": it is unreachable"),
	newTextRule(fromStatus, workload.ReasonAdmissionUnavailable, callingWebhook, leadWebhookDown+": it gave no valid answer"),
	newTextRule(fromStatus, workload.ReasonAdmissionUnavailable, `admission webhook "(?P<refuser>[^"]*)" attempted to modify|ValidatingAdmissionWebhook/(?P<refuser>\S+) has panicked`, leadWebhookDown+": it gave no valid answer"),
	newTextRule(fromStatus, workload.ReasonAdmissionUnavailable, `(?:failed to (?:prune fields|convert \w+ object|merge config)[^:]*: (?:failed [\w ]+: )*)?conversion webhook for `, "the conversion webhook for this kind fails"),
	newTextRule(fromStatus, workload.ReasonAdmissionUnavailable, deniedByPolicy+detailFollows+`(?:failed to configure (?:policy|binding)|compilation (?:error|failed)): `, `admission policy "{refuser}" is misconfigured`),
	newTextRule(fromStatus, workload.ReasonAdmissionDenied, deniedByPolicy+detailFollows, `admission policy "{refuser}" denied the request`),

	newTextRule(fromStatus, workload.ReasonQuotaExceeded, `exceeded quota: (?P<refuser>[^\s,]+), `+detailFollows, `quota "{refuser}" is exceeded`),
	newTextRule(fromStatus, workload.ReasonAdmissionDenied, `failed quota: (?P<refuser>[^\s:]+): `+detailFollows, `quota "{refuser}" denied the request`),
	newTextRule(fromStatus, workload.ReasonAdmissionDenied, `insufficient quota to `, ""),
	newTextRule(fromStatus, workload.ReasonTargetUnavailable, `status unknown for quota: (?P<refuser>[^\s,]+)`, `quota "{refuser}" is not counted yet`),
	newTextRule(fromStatus, workload.ReasonTargetUnavailable, `not yet ready to handle request|resource quota evaluation timed out|unable to \w+ .{0,128} at this time because there was an error enforcing limit ranges`, "{server} is not ready to admit objects"),

	newTextRule(fromStatus, workload.ReasonForbidden, `User `+redact.QuotedPattern+` cannot (?P<verb>[a-z]{1,16}) resource "(?P<resource>[a-z0-9./-]{1,128})"`, "the syncer may not ${verb} ${resource} on {server}"),
	newTextRule(fromStatus, workload.ReasonForbidden, `user `+redact.QuotedPattern+` \(groups=.*\) is attempting to grant RBAC permissions`, "the syncer may not grant rights that it does not hold"),
	newTextRule(fromStatus, workload.ReasonForbidden, `User `+redact.QuotedPattern+` cannot |cannot set (?:blockOwnerDeletion|an ownerRef) `, leadRights),

	newTextRule(fromStatus, workload.ReasonNamespaceUnavailable, `unable to create new content in namespace \S+ because it is being terminated`, "the namespace is being deleted on {server}"),
	newTextRule(fromStatus, workload.ReasonNamespaceUnavailable, `namespaces "[^"]*" not found$`, "the namespace does not exist on {server}"),
	newTextRule(fromStatus, workload.ReasonAPINotServed, `create not allowed while custom resource definition is terminating`, "{server} is removing this kind"),

	newTextRule(fromStatus, workload.ReasonInvalid, `failed to (?:create typed patch|convert new) object \(.*?; \S+ Kind=\w+\)(?: to proper version(?: \([^)]*\))?| to smd typed)?: (?:unable to convert unstructured object to \S+ Kind=\w+: )?`+detailFollows, ""),
	newTextRule(fromStatus, workload.ReasonInvalid, `\w+ in version "\w+" cannot be handled as a \w+: `+detailFollows, ""),
	newTextRule(fromStatus, workload.ReasonConflict, `failed to allocate (?:a (?:nodePort|serviceIP|HealthCheck NodePort)[^:]*: range is full|requested HealthCheck NodePort \d+: provided port is already allocated)|Apply failed with \d+ conflicts?: `, ""),
	newTextRule(fromStatus, workload.ReasonInvalid, `failed to allocate requested HealthCheck NodePort \d+: provided port is not in the valid range`, ""),
	newTextRule(fromStatus, workload.ReasonTargetUnavailable, `object is being deleted: `, "an earlier object of this name is still being deleted"),

	newTextRule(fromStatus, workload.ReasonTooLarge, `(?:rpc error: code = \w+ desc = )?(?:etcdserver: request is too large|(?:grpc: )?(?:trying to send|received) message larger than max)`, leadTooLarge),
	newTextRule(fromStatus, workload.ReasonTargetUnavailable, `etcdserver: |rpc error: code = (?:Unavailable|DeadlineExceeded|Canceled|ResourceExhausted) |rpc error: code = \w+ desc = etcdserver: |dial tcp `, "the storage of {server} is unavailable"),
	newTextRule(fromStatus, workload.ReasonTargetUnavailable, `context (?:deadline exceeded|canceled)$`, leadTimeout),

	newTextRule(fromCause, workload.ReasonImmutable, `(?:[\w.]+ ){1,2}(?:is|are) immutable\b|(?i:immutable)(?: field)?$|resources for non-sidecar init containers are immutable`, ""),
	newTextRule(fromCause, workload.ReasonImmutable, `may not (?:change once set|be changed|be updated)|cannot change roleRef|field can not be less than (?:previous value|status\.capacity)`, ""),
	newTextRule(fromCause, workload.ReasonImmutable, `updates to statefulset spec for fields other than |pod updates may not |updates to \w+ are forbidden|failed rule: (?:self ?== ?oldSelf|oldSelf ?== ?self)$`, ""),
	newTextRule(fromCause, workload.ReasonConflict, `(?:failed to allocate IP(?: [[:xdigit:]:.]+)?: )?(?:provided (?:port|IP) is already allocated|range is full)`, ""),

	newTextRule(fromClient, workload.ReasonForbidden, `remote error: tls: (?:(?:expired|bad|revoked|unsupported|unknown) certificate|certificate required|access denied)`, leadCredentials),
	newTextRule(fromClient, workload.ReasonForbidden, `getting credentials: `, "the syncer cannot load its credentials"),
	newTextRule(fromClient, workload.ReasonTargetUnavailable, `x509: |tls: failed to verify certificate`, "the syncer does not trust the certificate of {server}"),
	newTextRule(fromClient, workload.ReasonTargetUnavailable, `client rate limiter Wait returned an error|net/http: (?:TLS handshake timeout|request canceled|timeout)`, leadTimeout),
	newTextRule(fromClient, workload.ReasonTargetUnavailable, `http2: |stream error|connection error: |(?:remote error: )?tls: |(?:dial|read|write) tcp|unexpected error when reading response body|(?:unexpected )?EOF$`, leadConnection),
}

// matchText returns the diagnosis of the first rule that fits text.
func matchText(source textSource, text string) (diagnosis, bool) {
	// No rule needs more, and a denial can be megabytes long.
	beginning := text[:min(len(text), 4<<10)]
	for _, rule := range textRules {
		if rule.source != source {
			continue
		}
		m := rule.pattern.FindStringSubmatchIndex(beginning)
		if m == nil {
			continue
		}
		d := diagnosis{
			reason:  rule.reason,
			lead:    string(rule.pattern.ExpandString(nil, rule.lead, text, m)),
			refuser: string(rule.pattern.ExpandString(nil, "$refuser", text, m)),
		}
		if i := rule.pattern.SubexpIndex("detail"); i >= 0 {
			d.detail = text[m[2*i]:]
		} else if rule.lead == "" {
			d.detail = text
		}
		return d, true
	}
	return diagnosis{}, false
}
