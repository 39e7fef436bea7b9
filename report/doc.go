// Package report is how a syncer, Landfall's or another, tells a tenant what
// became of an object.
//
// After each attempt, a [Redactor] turns the cluster's error into a cause that is
// safe to show, a [Policy] works out the record's next status and when to try
// again, and a [Writer] stores the record. The hub does the rest.
package report
