package sandbox

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"time"
)

const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: None, userGroups: ["system:serviceaccounts:kube-system"]}
- {level: Metadata, userGroups: ["system:serviceaccounts"], verbs: [create, update, patch, delete, deletecollection]}
`

// Write is one attempt by a service account to change a cluster.
type Write struct {
	Time time.Time
	// User is like system:serviceaccount:NAMESPACE:NAME.
	User string
	// Verb is patch for a server-side apply, even one that creates.
	Verb                         string
	Group, Resource, Subresource string
	Namespace, Name              string
	DryRun                       bool
	// Code is the HTTP status of the answer.
	Code int
}

// auditEvent is the part of an audit.k8s.io Event that makes a Write.
type auditEvent struct {
	RequestReceivedTimestamp time.Time
	RequestURI, Verb         string
	User                     struct{ Username string }
	ObjectRef                struct{ APIGroup, Resource, Subresource, Namespace, Name string }
	ResponseStatus           struct{ Code int }
}

// AuditLog returns the path of the log that Writes reads.
func (c *Cluster) AuditLog() string { return c.path(auditLogFile) }

// Writes returns every write, accepted or refused, that service accounts outside
// kube-system have attempted. A write is logged as its answer is sent.
func (c *Cluster) Writes() ([]Write, error) {
	log, err := os.ReadFile(c.AuditLog())
	if err != nil {
		return nil, err
	}
	var writes []Write
	for line := range bytes.Lines(log) {
		if !bytes.HasSuffix(line, []byte("\n")) {
			break // The server is still writing it.
		}
		var event auditEvent
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.AuditLog(), err)
		}
		request, err := url.ParseRequestURI(event.RequestURI)
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", c.AuditLog(), err)
		}
		writes = append(writes, Write{
			Time:        event.RequestReceivedTimestamp,
			User:        event.User.Username,
			Verb:        event.Verb,
			Group:       event.ObjectRef.APIGroup,
			Resource:    event.ObjectRef.Resource,
			Subresource: event.ObjectRef.Subresource,
			Namespace:   event.ObjectRef.Namespace,
			Name:        event.ObjectRef.Name,
			DryRun:      request.Query().Has("dryRun"),
			Code:        event.ResponseStatus.Code,
		})
	}
	return writes, nil
}
