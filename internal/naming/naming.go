// Package naming says which namespaces can keep their names on a cluster.
package naming

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workload "github.com/landfall-project/landfall/apis/workload/v1alpha1"
)

// HashedPrefix starts every hashed name.
const HashedPrefix = "kcp-"

var hashedName = regexp.MustCompile(`^` + HashedPrefix + `[a-z0-9]{12}$`)

// IsHashed reports whether a name has that form.
func IsHashed(name string) bool { return hashedName.MatchString(name) }

// IsSystem reports whether a name is one that Kubernetes, kcp or Landfall uses. No copy has
// such a name as its own. Stamps on clusters are read by this rule, so it must never grow.
func IsSystem(name string) bool {
	return name == metav1.NamespaceDefault ||
		strings.HasPrefix(name, "kube-") || strings.HasPrefix(name, HashedPrefix) || strings.HasPrefix(name, "landfall-")
}

// domains end the host names that programs commonly call. To reserve every top-level domain would take words such as shop and blog.
var domains = []string{
	"com", "net", "org", "edu", "gov", "mil", "int", "arpa", "info", "biz",
	"app", "dev", "cloud", "aws", "azure", "goog", "google", "microsoft",
	"svc", "local", "localhost", "localdomain", "internal", "lan", "corp",
}

// capturesHosts reports whether a namespace's Services would answer for hosts outside
// the cluster: every pod looks for example.com as the Service example of the namespace com first.
func capturesHosts(name string) bool {
	_, isDelegated := publicsuffix.PublicSuffix("host." + name)
	return len(name) == 2 && isDelegated || slices.Contains(domains, name)
}

// IsReserved reports whether no workspace can take a name on a target.
func IsReserved(policy workload.NamespacePolicy, name string) bool {
	return IsSystem(name) || capturesHosts(name) || slices.ContainsFunc(policy.Reserved, func(pattern string) bool {
		matches, _ := path.Match(pattern, name) // The schema allows no pattern that is malformed.
		return matches
	})
}

// IsKept reports whether a new namespace runs under its own name on a target.
func IsKept(policy workload.NamespacePolicy, name string) bool {
	return policy.Naming == workload.NamingOriginal && !IsReserved(policy, name)
}
