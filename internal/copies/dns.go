package copies

import (
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// unresolvableNames warns of <service>.<namespace>.svc, since the namespace has
// another name on the cluster. It names the field only: the value may be secret.
func unresolvableNames(source *unstructured.Unstructured) []string {
	namespace := source.GetNamespace()
	suffix := "." + namespace + ".svc"
	isSecret := source.GroupVersionKind().GroupKind() == SecretKind

	var fields []string
	walkStrings(source.Object, nil, func(path []string, value string) string {
		text := value
		if isSecret && path[0] == "data" {
			decoded, _ := base64.StdEncoding.DecodeString(value)
			text = string(decoded)
		}
		if path[0] != "metadata" && path[0] != "status" && strings.Contains(text, suffix) && namesService(text, namespace) {
			fields = append(fields, strings.ReplaceAll(strings.Join(path, "."), ".[", "["))
		}
		return value
	})
	if len(fields) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("%s names a service as <service>%s, which will not resolve: the namespace has another name on the cluster. Use the service's name alone",
		slices.Min(fields), suffix)}
}

var serviceName = regexp.MustCompile(`([a-z0-9][-a-z0-9]*)\.([a-z0-9][-a-z0-9]*)\.svc(?:$|[^-a-zA-Z0-9])`)

func namesService(text, namespace string) bool {
	return slices.ContainsFunc(serviceName.FindAllStringSubmatch(text, -1), func(match []string) bool {
		// The cluster's own API server keeps its name.
		return match[2] == namespace && (match[1] != "kubernetes" || namespace != "default")
	})
}

// walkStrings replaces each string in a JSON value with what visit returns.
func walkStrings(value any, path []string, visit func(path []string, value string) string) any {
	switch typed := value.(type) {
	case string:
		return visit(path, typed)
	case map[string]any:
		for key, element := range typed {
			typed[key] = walkStrings(element, append(path, key), visit)
		}
	case []any:
		for i, element := range typed {
			typed[i] = walkStrings(element, append(path, "["+strconv.Itoa(i)+"]"), visit)
		}
	}
	return value
}
