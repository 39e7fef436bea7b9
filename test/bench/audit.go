package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/landfall-project/landfall/internal/provider"
)

// The hub and the syncers are kcp's only service accounts. The floor borrows
// theirs, so it pays for the audit log as they do.
const auditPolicy = `apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
- {level: Metadata, userGroups: ["system:serviceaccounts"], verbs: [create, update, patch, delete, deletecollection]}
`

// tally counts requests to write, accepted or not, under keys like "update placements/status".
type tally map[string]int

func (t tally) total() (total int) {
	for _, count := range t {
		total += count
	}
	return total
}

func (t tally) records() int { return t["create syncrecords"] + t["update syncrecords"] }

// write is one request to write. Behind a virtual workspace, kcp does not log which workspace it was for.
type write struct {
	verb, resource, subresource, namespace string
	// uid is known only for an update.
	uid types.UID
	// at is when it was answered.
	at time.Time
}

func tallyOf(writes []write) tally {
	counts := tally{}
	for _, w := range writes {
		counts[w.verb+" "+path.Join(w.resource, w.subresource)]++
	}
	return counts
}

// auditLog reads an API server's audit log, a stretch at a time.
type auditLog struct {
	path   string
	offset int64
}

// skip leaves out what has been logged so far.
func (l *auditLog) skip() error {
	_, err := l.unread()
	return err
}

// writes counts what has been logged since the last call, or since skip.
func (l *auditLog) writes() (tally, error) {
	writes, err := l.list()
	return tallyOf(writes), err
}

// list returns what writes would count.
func (l *auditLog) list() ([]write, error) {
	lines, err := l.unread()
	if err != nil {
		return nil, err
	}
	return parseWrites(lines)
}

func (l *auditLog) unread() ([]byte, error) {
	time.Sleep(100 * time.Millisecond) // A request is logged just after its answer is sent.
	content, err := os.ReadFile(l.path)
	if err != nil {
		return nil, err
	}
	if int64(len(content)) < l.offset {
		return nil, fmt.Errorf("%s has been rotated", l.path)
	}
	lines := content[l.offset : bytes.LastIndexByte(content, '\n')+1]
	l.offset += int64(len(lines))
	return lines, nil
}

// parseWrites leaves out heartbeats, leases, and reviews, which store nothing.
func parseWrites(lines []byte) ([]write, error) {
	var writes []write
	for line := range bytes.Lines(lines) {
		var event struct {
			Verb           string
			StageTimestamp time.Time
			User           struct{ Username string }
			ObjectRef      struct {
				Resource, Subresource, Namespace string
				UID                              types.UID
			}
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return nil, fmt.Errorf("reading an audit log: %w", err)
		}
		resource := event.ObjectRef.Resource
		isHeartbeat := resource == "synctargets" && !strings.Contains(event.User.Username, ":"+provider.HubNamespace+":")
		if !isHeartbeat && resource != "leases" && !strings.HasSuffix(resource, "reviews") {
			writes = append(writes, write{event.Verb, resource, event.ObjectRef.Subresource, event.ObjectRef.Namespace, event.ObjectRef.UID, event.StageTimestamp})
		}
	}
	return writes, nil
}
