package plugin

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"

	"github.com/landfall-project/landfall/internal/cli/plugin/render"
	"github.com/landfall-project/landfall/internal/kubeconfig"
	"github.com/landfall-project/landfall/internal/provider"
)

// completionTimeout keeps a shell from hanging on a server that is away.
const completionTimeout = 3 * time.Second

func completeFlag(cmd *cobra.Command, flag string, complete cobra.CompletionFunc) {
	utilruntime.Must(cmd.RegisterFlagCompletionFunc(flag, complete))
}

func (e *environment) completeFlags(root *cobra.Command) {
	completeFlag(root, "namespace", e.offer(func(ctx context.Context, s session, _ string) []string {
		return s.names(ctx, provider.Namespaces.Resource, "")
	}))
	completeFlag(root, "context", func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		return matching(kubeconfig.Contexts(e.kubeconfig), typed)
	})
}

func firstOnly(complete cobra.CompletionFunc) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return complete(cmd, args, typed)
	}
}

func placementNames(ctx context.Context, s session, _ string) []string {
	return s.names(ctx, provider.Placements.String(), "")
}

// subjectNames offers Placements and "KIND/", and after the slash that kind's objects.
func subjectNames(ctx context.Context, s session, typed string) []string {
	if kind, _, qualified := strings.Cut(typed, "/"); qualified {
		return s.names(ctx, kind, kind+"/")
	}
	words := placementNames(ctx, s, typed)
	for _, kind := range s.kinds {
		if kind.Sync.Copied() {
			words = append(words, kind.Resource.Resource+"/")
		}
	}
	return words
}

// offer completes from the workspace. A shell has no place for errors, so they give no words.
func (e *environment) offer(words func(ctx context.Context, s session, typed string) []string) cobra.CompletionFunc {
	return func(cmd *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		ctx, cancel := context.WithTimeout(cmd.Context(), completionTimeout)
		defer cancel()
		s, err := e.open(ctx)
		if err != nil {
			return matching(nil, typed)
		}
		return matching(words(ctx, s, typed), typed)
	}
}

func matching(words []string, typed string) ([]string, cobra.ShellCompDirective) {
	words = slices.DeleteFunc(words, func(word string) bool { return !strings.HasPrefix(word, typed) || render.Clean(word) != word })
	if len(words) == 1 && strings.HasSuffix(words[0], "/") {
		return words, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}

func (s session) names(ctx context.Context, typedKind, prefix string) []string {
	kind, err := s.kinds.Resolve(typedKind)
	if err != nil {
		return nil
	}
	namespace := ""
	if kind.Namespaced {
		namespace = s.namespace
	}
	list, err := s.Metadata.Resource(kind.Resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	names := make([]string, len(list.Items))
	for i, item := range list.Items {
		names[i] = prefix + item.Name
	}
	return names
}
