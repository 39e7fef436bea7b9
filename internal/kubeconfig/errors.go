package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// loadErrors lists what may be repeated of clientcmd's errors, which can quote
// a whole list of users with their tokens. The first match counts.
var loadErrors = []struct{ pattern, message string }{
	{`duplicate name ("[^"]*")`, "two entries of one list are named $2"},
	{`yaml: ((line \d+: )?(did not find|could not find|found|mapping|block) .*)`, "it is not valid YAML or JSON: $2"},
	{`yaml: .*(UTF-|control characters)`, "it is not UTF-8 text; save it as UTF-8"},
	{`yaml: unknown anchor`, "a value that starts with * needs quotes"},
	{`cannot unmarshal \w+ into Go struct field (\S+)`, "the field $2 has the wrong type"},
	{`cannot unmarshal \w+ into Go value|no kind .* is registered`, "it is not a kubeconfig: expected apiVersion v1 and kind Config"},
	{`illegal base64`, "a certificate or key in a -data field is not base64"},
	{`(permission denied|is a directory)$`, "$2"},
	{``, "it is not a valid kubeconfig"},
}

func explainLoad(err error) error {
	if all, ok := errors.AsType[utilerrors.Aggregate](err); ok {
		err = all.Errors()[0]
	}
	for _, known := range loadErrors {
		pattern := regexp.MustCompile(`^error loading config file "(.*?)": .*?(?:` + known.pattern + `)`)
		if match := pattern.FindStringSubmatchIndex(err.Error()); match != nil {
			return errors.New(string(pattern.ExpandString(nil, "kubeconfig $1: "+known.message, err.Error(), match)))
		}
	}
	return fmt.Errorf("kubeconfig: %w", err) // It is about a path, not about content.
}

// checkSelection names what is missing, where clientcmd would say that there is
// no configuration, or connect without credentials.
func checkSelection(raw *api.Config, overrides *clientcmd.ConfigOverrides, files []string) (err error) {
	name := cmp.Or(overrides.CurrentContext, raw.CurrentContext)
	context := cmp.Or(raw.Contexts[name], api.NewContext())
	user, cluster := cmp.Or(overrides.Context.AuthInfo, context.AuthInfo), cmp.Or(overrides.Context.Cluster, context.Cluster)
	switch {
	case name != "" && raw.Contexts[name] == nil:
		err = fmt.Errorf("it has no context %q", name)
	case user != "" && raw.AuthInfos[user] == nil:
		err = fmt.Errorf("it has no user %q", user)
	case overrides.ClusterInfo.Server != "":
	case api.IsConfigEmpty(raw):
		err = errors.New("it is empty")
	case name == "" && cluster == "":
		err = errors.New(`it sets no current-context; choose one with "kubectl config use-context"`)
	case raw.Clusters[cluster] == nil:
		err = fmt.Errorf("it has no cluster %q", cluster)
	case raw.Clusters[cluster].Server == "":
		err = fmt.Errorf("the cluster %q has no server", cluster)
	}
	if err != nil && slices.ContainsFunc(files, hasSeveralDocuments) {
		return fmt.Errorf("%w; %w", err, errSeveralDocuments)
	}
	return err
}

var (
	errSeveralDocuments = errors.New("as for kubectl, only the first of several YAML documents counts: give each a file, and list those in KUBECONFIG")
	secondDocument      = regexp.MustCompile(`(?ms)^(\w|---).*^---.*^\w`)
	userInfo            = regexp.MustCompile(`[^\s"/]+:[^\s"]*@`)
)

func hasSeveralDocuments(file string) bool {
	content, err := os.ReadFile(file)
	return err == nil && secondDocument.Match(content)
}

// withoutPassword hides the password of a proxy URL, which clientcmd quotes.
func withoutPassword(err error) error {
	return errors.New(userInfo.ReplaceAllString(err.Error(), "...@"))
}
