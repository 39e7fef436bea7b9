package redact

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
)

// publicKeys are the last words of the keys under which operators publish where and as whom
// to connect. An ordinary status names the same things.
var publicKeys = sets.New("host", "hostname", "port", "user", "username", "database", "dbname", "name", "namespace", "type", "provider", "region", "crt", "pub")

var (
	lastWord = regexp.MustCompile(`[a-z0-9]*$`)
	// urlParts takes what stands before a URL's host, and after it.
	urlParts = regexp.MustCompile(`^[a-z][a-z0-9+:.-]*://(?:(\S*)@)?[A-Za-z0-9.:,\[\]-]*(\S*)\s*$`)
)

// maxConnectionBytes is the largest value that is searched for passwords. Connection strings and settings are small.
const maxConnectionBytes = 16 << 10

// passwordShapes are a URL or a DSN, a setting or a query parameter, and a line of .pgpass.
var passwordShapes = []shape{
	{"@", regexp.MustCompile(`:([^\s:@]+)@`)},
	{"", regexp.MustCompile(`(?i)(?:password|passwd|pwd|secret|token|(?:api|access|account|secret)[_-]?key)["']?[ \t]*[=:][ \t]*["']?([^\s"'&;,]+)`)},
	{":", regexp.MustCompile(`(?m)^[^:\s]+:(?:\d+|\*):[^:\s]+:[^:\s]+:(\S+)`)},
}

// passwordsIn returns those inside a value, which a program quotes without the rest of it.
func passwordsIn(value string) (passwords []string) {
	if len(value) > maxConnectionBytes || !strings.ContainsAny(strings.TrimRight(value, "="), "=:") {
		return nil
	}
	for _, s := range passwordShapes {
		for _, e := range s.find(value) {
			password := value[e.start:e.end]
			passwords = append(passwords, password)
			if unescaped, err := url.PathUnescape(password); err == nil && unescaped != password {
				passwords = append(passwords, unescaped)
			}
		}
	}
	return passwords
}

// Credentials returns a Secret with just what must be hidden of one that a controller has made.
func Credentials(secret *unstructured.Unstructured) *unstructured.Unstructured {
	var values []string
	data, _, _ := unstructured.NestedStringMap(secret.Object, "data")
	for key, encoded := range data {
		if publicKeys.Has(lastWord.FindString(strings.ToLower(key))) {
			continue
		}
		value, _ := base64.StdEncoding.DecodeString(encoded) // The API server has encoded it.
		parts := urlParts.FindStringSubmatch(string(value))
		if parts == nil {
			values = append(values, string(value))
			continue
		}
		_, password, _ := strings.Cut(parts[1], ":")
		unescaped, _ := url.PathUnescape(password)
		values = append(values, parts[1], password, unescaped, parts[2])
	}
	return secretWith(values)
}

func secretWith(values []string) *unstructured.Unstructured {
	data := make([]any, len(values))
	for i, value := range values {
		data[i] = base64.StdEncoding.EncodeToString([]byte(value))
	}
	return &unstructured.Unstructured{Object: map[string]any{"data": data}}
}
