package decide

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
	"github.com/landfall-project/landfall/internal/digest"
	"github.com/landfall-project/landfall/internal/health"
	"github.com/landfall-project/landfall/internal/records"
	"github.com/landfall-project/landfall/report"
)

// mostVolumeClaims is the limit of a record's list.
const mostVolumeClaims = 1000

// VolumeClaim is a claim on the cluster that holds data.
type VolumeClaim struct {
	UID types.UID
	// IsCopy is false for one that the cluster has made.
	IsCopy bool
	// SourceUID is from a copy's stamp, and empty if that is damaged.
	SourceUID types.UID
	// OfStatefulSet is true if one has made it, and Discarded once its tenant has asked to have it deleted.
	OfStatefulSet, Discarded bool
	Health                   health.Claim
}

// volumeLedger is what a namespace's record says of its volumes.
//
// A claim leaves the list only when its tenant has deleted it, or has accepted its
// loss. The syncer destroys none that is listed. So a listed claim that is gone is lost.
type volumeLedger struct {
	claims []workload.VolumeClaim
	// present counts the claims that the cluster has, and count the lost ones too.
	present, count int32
	released       bool
	// countOnly is true for a record from an earlier release, or one that the hub could restore only in part.
	countOnly bool
	// loss is the record's error unless it has another. It stops nothing but new volumes.
	loss *workload.SyncError
}

func storedLedger(record *workload.RecordStatus) volumeLedger {
	return volumeLedger{claims: record.VolumeClaims, count: record.Volumes, released: record.VolumesReleased, countOnly: record.Volumes > 0 && !record.VolumesListed}
}

func (l volumeLedger) store(record *workload.RecordStatus) {
	record.Volumes, record.VolumeClaims, record.VolumesReleased, record.VolumesListed = l.count, l.claims, l.released, l.count > 0 && !l.countOnly
}

// nextLedger compares a namespace's record with the cluster. source is nil unless the namespace is placed.
func nextLedger(in NamespaceInput, record *workload.RecordStatus, source *NamespaceSource) volumeLedger {
	present, _ := in.Volumes.Get()
	stored := storedLedger(record)
	next := volumeLedger{present: int32(len(present)), released: stored.released}

	var lost []workload.VolumeClaim
	listed := map[types.UID]bool{}
	for _, claim := range stored.claims {
		switch live, own := present[claim.Name], in.ClaimRecords[claim.Name]; {
		case own != nil && own.ClaimDeleted:
		case live != nil && live.UID == claim.UID:
			listed[claim.UID] = true
		default:
			lost = append(lost, claim)
		}
	}
	if stored.countOnly && len(lost) == 0 && stored.count > next.present {
		lost = append(lost, workload.VolumeClaim{UID: types.UID(digest.Of(13, in.recordVersion()))})
	}
	if source != nil && len(lost) > 0 {
		if token := lossToken(lost); source.AcceptedLoss == token {
			lost = nil
		} else {
			next.loss = lossError(source.Stamp.Namespace, lost, token)
		}
	}

	next.claims, next.count = lost, next.present+int32(len(lost))
	for _, name := range slices.Sorted(maps.Keys(present)) {
		claim, own := present[name], in.ClaimRecords[name]
		// What was counted stays known, whatever has become of its own record.
		counted := stored.countOnly && !isGoing(own)
		if len(next.claims) < mostVolumeClaims && !claim.Discarded && (listed[claim.UID] || counted || isWanted(claim, own)) {
			next.claims = append(next.claims, workload.VolumeClaim{Name: name, UID: claim.UID})
		}
	}
	return next
}

// DiscardedClaims returns, by name, the claims that are now to be deleted. d has the record as
// it is stored. While that lists a claim, its going would be taken for a loss.
func DiscardedClaims(in NamespaceInput, d Decision) map[string]*VolumeClaim {
	present, _ := in.Volumes.Get()
	if in.Paused || d.Stored == nil || storedLedger(&d.Stored.Status).countOnly {
		return nil
	}
	discarded := map[string]*VolumeClaim{}
	for name, claim := range present {
		if claim.Discarded && !slices.Contains(d.Stored.Status.VolumeClaims, workload.VolumeClaim{Name: name, UID: claim.UID}) {
			discarded[name] = claim
		}
	}
	return discarded
}

// recordVersion tells one unnamed loss from the next, so that an old acceptance does not cover a new loss.
func (in NamespaceInput) recordVersion() string {
	record, _ := in.Record.Get()
	return record.ResourceVersion
}

// isWanted is false for a copy that the syncer may have deleted, and that a late cache still shows.
func isWanted(claim *VolumeClaim, record *records.Record) bool {
	return !claim.IsCopy || record != nil && !isGoing(record) && (claim.SourceUID == record.Object.UID || claim.SourceUID == "")
}

func isGoing(claim *records.Record) bool {
	return claim != nil && (claim.ClaimDeleted || claim.Status.State == workload.StateDeleting)
}

// lossToken stands for these very volumes, so that accepting their loss accepts no later one.
func lossToken(lost []workload.VolumeClaim) string {
	var uids []string
	for _, claim := range lost {
		uids = append(uids, string(claim.UID))
	}
	slices.Sort(uids)
	return digest.Of(8, uids...)
}

func lossError(namespace string, lost []workload.VolumeClaim, token string) *workload.SyncError {
	var names []string
	for _, claim := range lost[:min(len(lost), 2)] {
		names = append(names, cmp.Or(claim.Name, "a claim"))
	}
	if more := len(lost) - len(names); more > 0 {
		names = append(names, fmt.Sprintf("%d more", more))
	}
	return report.NewError(workload.OperationCreate, workload.ReasonVolumeLost, fmt.Sprintf(
		"the cluster has lost the volume of %s: to go on with an empty one, run kubectl annotate --overwrite namespace %s %s=%s",
		strings.Join(names, " and "), namespace, workload.AcceptLostVolumesAnnotation, token))
}
