package kubeconfig

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
	v1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// decode finds the cause of an error itself, since client-go's errors can quote
// a whole list of users with their tokens.
func decode(document []byte) (*api.Config, error) {
	var wire v1.Config
	err := json.Unmarshal(document, &wire)
	typeErr, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	_, badBase64 := errors.AsType[base64.CorruptInputError](err)
	switch {
	case mistyped && typeErr.Field == "":
		return nil, errors.New("it is not a kubeconfig: expected clusters, contexts and users")
	case cmp.Or(wire.Kind, "Config") != "Config" || cmp.Or(wire.APIVersion, "v1") != "v1":
		return nil, errors.New("it is not a kubeconfig: expected apiVersion v1 and kind Config")
	case mistyped:
		return nil, fmt.Errorf("the field %s has the wrong type", typeErr.Field)
	case badBase64:
		return nil, errors.New("a certificate or key in a -data field is not base64")
	}
	if err := errors.Join(
		unique("clusters", wire.Clusters, func(c v1.NamedCluster) string { return c.Name }),
		unique("contexts", wire.Contexts, func(c v1.NamedContext) string { return c.Name }),
		unique("users", wire.AuthInfos, func(u v1.NamedAuthInfo) string { return u.Name }),
	); err != nil {
		return nil, err
	}
	config, err := clientcmd.Load(document)
	if err != nil {
		return nil, errors.New("it is not a valid kubeconfig")
	}
	return config, nil
}

func unique[T any](list string, entries []T, nameOf func(T) string) error {
	seen := map[string]bool{}
	for _, entry := range entries {
		name := nameOf(entry)
		if seen[name] {
			return fmt.Errorf("two %s are named %q", list, name)
		}
		seen[name] = true
	}
	return nil
}

// checkSelection names what is missing, where client-go would say that there is
// no configuration, or connect without credentials.
func checkSelection(raw *api.Config, overrides *clientcmd.ConfigOverrides) error {
	name := cmp.Or(overrides.CurrentContext, raw.CurrentContext)
	context := raw.Contexts[name]
	if context == nil {
		if name != "" {
			return fmt.Errorf("it has no context %q", name)
		}
		context = api.NewContext()
	}
	if user := cmp.Or(overrides.Context.AuthInfo, context.AuthInfo); user != "" && raw.AuthInfos[user] == nil {
		return fmt.Errorf("it has no user %q", user)
	}
	cluster := cmp.Or(overrides.Context.Cluster, context.Cluster)
	switch {
	case overrides.ClusterInfo.Server != "":
		return nil
	case name == "" && cluster == "":
		return errors.New(`it sets no current-context; choose one with "kubectl config use-context"`)
	case raw.Clusters[cluster] == nil:
		return fmt.Errorf("it has no cluster %q", cluster)
	case raw.Clusters[cluster].Server == "":
		return fmt.Errorf("the cluster %q has no server", cluster)
	}
	return nil
}

var userInfo = regexp.MustCompile(`[^\s"/]+:[^\s"]*@`)

// withoutCredentials hides the password of a proxy URL, which client-go quotes.
func withoutCredentials(err error) error {
	return errors.New(userInfo.ReplaceAllString(err.Error(), "...@"))
}
