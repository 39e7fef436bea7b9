// Package hostnames finds the names of Services in an object, and warns of those that will not resolve on a cluster.
package hostnames

import (
	"encoding/base64"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/landfall-project/landfall/internal/copies"
)

// name is text that can be a Service's name with its namespace.
type name struct {
	// service is empty if a program puts it in front, or if it is a wildcard.
	service, namespace string
	// certain is true if it can be nothing else.
	certain bool
}

// eachName visits the names in the values and annotations that a copy gets. path is valid only during the call.
func eachName(object *unstructured.Unstructured, visit func(path []string, found name)) {
	isSecret := object.GroupVersionKind().GroupKind() == copies.SecretKind
	search := func(path []string, text string) {
		if isSecret && path[0] == "data" || path[0] == "binaryData" {
			decoded, _ := base64.StdEncoding.DecodeString(text) // kcp stores only what decodes.
			text = string(decoded)
		}
		for found := range namesIn(text) {
			visit(path, found)
		}
	}
	for key, text := range copies.UsersKeys(object.GetAnnotations()) {
		search([]string{"metadata", "annotations", key}, text)
	}
	for field, value := range object.Object {
		if !slices.Contains([]string{"apiVersion", "kind", "metadata", "status"}, field) {
			eachString(value, append(make([]string, 0, 16), field), search)
		}
	}
}

func eachString(value any, path []string, visit func(path []string, text string)) {
	switch value := value.(type) {
	case string:
		visit(path, value)
	case map[string]any:
		for key, field := range value {
			eachString(field, append(path, key), visit)
		}
	case []any:
		for i, item := range value {
			eachString(item, append(path, "["+strconv.Itoa(i)+"]"), visit)
		}
	}
}

func isOfHost(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '-' || c == '_' || c == '.'
}

// namesIn reads each word that has a dot.
func namesIn(text string) iter.Seq[name] {
	const longestHost = 253
	return func(yield func(name) bool) {
		for end := 0; ; {
			dot := strings.IndexByte(text[end:], '.')
			if dot < 0 {
				return
			}
			start := end + dot
			for end = start; end < len(text) && isOfHost(text[end]); {
				end++
			}
			for start > 0 && isOfHost(text[start-1]) {
				start--
			}
			if end-start > longestHost {
				continue
			}
			isFile := strings.HasSuffix(text[:start], "/") && !strings.HasSuffix(text[:start], "//") && !strings.HasPrefix(text[end:], ":")
			if start > 0 && text[start-1] == '\\' && strings.IndexByte("nrt", text[start]) >= 0 {
				start++ // It is an escape, as in JSON.
			}
			// A shell's default value starts with a hyphen, and an absolute name ends with a dot.
			host := strings.ToLower(strings.TrimRight(strings.TrimLeft(text[start:end], "-"), "."))
			if found, ok := parse(strings.Split(host, "."), isFile); ok && !yield(found) {
				return
			}
		}
	}
}

// parse knows the forms of Kubernetes' DNS specification, whole and as a pod's search path completes them.
func parse(labels []string, isFile bool) (_ name, ok bool) {
	last := len(labels) - 1
	// A Service can be called svc too, so the last such label counts.
	for at, label := range slices.Backward(labels) {
		if label != "svc" && label != "pod" || at == 0 {
			continue
		}
		domain := strings.Join(labels[at+1:], ".")
		if label == "pod" && domain != "cluster.local" {
			continue
		}
		found := name{namespace: labels[at-1], certain: domain == "cluster.local" || domain == "cluster" || domain == "" && at > 1}
		if at > 1 {
			found.service = labels[at-2]
		}
		return found, found.namespace != ""
	}
	// In front of a Service can stand a pod's name, or a port's and its protocol.
	if isFile || last < 1 || last > 2 && (last > 3 || !strings.HasPrefix(labels[1], "_")) {
		return name{}, false
	}
	// Numbers and versions are the commonest words with a dot.
	return name{service: labels[last-1], namespace: labels[last]}, strings.ContainsFunc(labels[last-1], unicode.IsLetter)
}

// mostMentions bounds what is kept of an object.
const mostMentions = 16

// Mentions is a small digest of an object, which spares most objects a search. The zero Mentions has none.
type Mentions struct {
	namespaces []string
	tooMany    bool
}

// MentionsIn returns the namespaces that an object may name.
func MentionsIn(object *unstructured.Unstructured) (m Mentions) {
	eachName(object, func(_ []string, found name) {
		switch {
		case m.tooMany, slices.Contains(m.namespaces, found.namespace):
		case len(m.namespaces) == mostMentions:
			m = Mentions{tooMany: true}
		default:
			m.namespaces = append(m.namespaces, strings.Clone(found.namespace))
		}
	})
	slices.Sort(m.namespaces)
	return m
}

// MayName is false if the object names no namespace that matches.
func (m Mentions) MayName(matches func(namespace string) bool) bool {
	return m.tooMany || slices.ContainsFunc(m.namespaces, matches)
}
