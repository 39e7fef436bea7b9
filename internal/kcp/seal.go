package kcp

import (
	"bytes"
	"slices"
	"strconv"

	apisv1alpha2 "github.com/kcp-dev/kcp/sdk/apis/apis/v1alpha2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/landfall-project/landfall/internal/digest"
)

const (
	sealedGenerationAnnotation = "workload.kcp.io/sealed-generation"
	sealedClaimsAnnotation     = "workload.kcp.io/sealed-claims"
	// createdWithAnnotation holds the API version in which the binding was created.
	createdWithAnnotation = "workload.kcp.io/created-with"
)

// seal returns the annotations for a binding that will accept these claims at this generation.
func seal(generation int64, claims []Claim) map[string]string {
	return map[string]string{
		sealedGenerationAnnotation: strconv.FormatInt(generation, 10),
		sealedClaimsAnnotation:     digestOfClaims(claims),
	}
}

// isSealed reports whether nobody has edited a binding's claims since the hub did.
//
// An unchanged generation proves that, but where kcp serves two versions of
// APIBinding it raises the generation just by labelling one. Field ownership then
// tells: whoever changes or adds a claim becomes a second manager of the spec. A
// removal leaves no such trace, and shows in the digest.
func isSealed(binding metav1.Object, answers []wireClaim) bool {
	annotations := binding.GetAnnotations()
	if annotations[sealedGenerationAnnotation] == strconv.FormatInt(binding.GetGeneration(), 10) {
		return true
	}
	managers := 0
	for _, entry := range binding.GetManagedFields() {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:spec"`)) {
			managers++
		}
	}
	return managers == 1 && annotations[sealedClaimsAnnotation] == digestOfClaims(claimsOf(answers))
}

// predatesRelabelling reports whether a binding was created on a kcp from before
// v0.28, and is read from a later one. The label of claimed objects differs between
// the two. kcp changes it object by object, while the old binding goes on saying
// that its claims are applied. A new binding says so only once all have the new label.
func predatesRelabelling(binding client.Object, answers []wireClaim) bool {
	version := binding.GetObjectKind().GroupVersionKind().Version
	if version != apisv1alpha2.SchemeGroupVersion.Version {
		return false
	}
	if createdWith, known := binding.GetAnnotations()[createdWithAnnotation]; known {
		return createdWith != version
	}
	// A claim of v1alpha1 has no verbs, and is converted to one that has all.
	return slices.ContainsFunc(answers, func(answer wireClaim) bool { return slices.Contains(answer.Verbs, anyVerb) })
}

func digestOfClaims(claims []Claim) string {
	names := make([]string, len(claims))
	for i, claim := range claims {
		names[i] = claim.String() + ":" + claim.Identity
	}
	slices.Sort(names)
	return digest.Of(13, names...)
}
