package kcp

import (
	"bytes"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/landfall-project/landfall/internal/digest"
)

const (
	sealedGenerationAnnotation = "workload.kcp.io/sealed-generation"
	sealedClaimsAnnotation     = "workload.kcp.io/sealed-claims"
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
	claims := make([]Claim, len(answers))
	for i, answer := range answers {
		claims[i] = answer.claim()
	}
	managers := 0
	for _, entry := range binding.GetManagedFields() {
		if entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), []byte(`"f:spec"`)) {
			managers++
		}
	}
	return managers == 1 && annotations[sealedClaimsAnnotation] == digestOfClaims(claims)
}

func digestOfClaims(claims []Claim) string {
	names := make([]string, len(claims))
	for i, claim := range claims {
		names[i] = claim.String() + ":" + claim.Identity
	}
	slices.Sort(names)
	return digest.Of(13, names...)
}
