package kube

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
)

// completionTimeout keeps an unreachable cluster from freezing the shell.
const completionTimeout = 3 * time.Second

// RegisterCompletions completes --namespace and --context on the command that AddFlags was bound to.
func (f *Flags) RegisterCompletions(cmd *cobra.Command) {
	// These fail only for unknown flags.
	_ = cmd.RegisterFlagCompletionFunc("namespace", func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		return offer(f.names(schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}, ""), prefix)
	})
	_ = cmd.RegisterFlagCompletionFunc("context", func(_ *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		config, _ := f.loader().RawConfig()
		return offer(slices.Sorted(maps.Keys(config.Contexts)), prefix)
	})
}

// CompleteNames completes a command's first argument with the names of a namespaced resource.
func (f *Flags) CompleteNames(resource schema.GroupVersionResource) cobra.CompletionFunc {
	return func(_ *cobra.Command, args []string, prefix string) ([]string, cobra.ShellCompDirective) {
		namespace, err := f.Namespace()
		if err != nil || len(args) > 0 {
			return offer(nil, prefix)
		}
		return offer(f.names(resource, namespace), prefix)
	}
}

// names offers nothing when it fails: a shell has nowhere to show an error.
func (f *Flags) names(resource schema.GroupVersionResource, namespace string) []string {
	config, err := f.RESTConfig()
	if err != nil {
		return nil
	}
	c, err := metadata.NewForConfig(config)
	if err != nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), completionTimeout)
	defer cancel()
	list, err := c.Resource(resource).Namespace(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil
	}
	names := make([]string, len(list.Items))
	for i := range list.Items {
		names[i] = list.Items[i].Name
	}
	return names
}

func offer(names []string, prefix string) ([]string, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool { return !strings.HasPrefix(name, prefix) })
	return names, cobra.ShellCompDirectiveNoFileComp
}
