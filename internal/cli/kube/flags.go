// Package kube gives the commands kubectl's habits: its connection flags,
// output formats, completion and exit codes.
package kube

import (
	"errors"
	"fmt"

	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Flags says which cluster to talk to, as whom, and in which namespace.
type Flags struct {
	rules     *clientcmd.ClientConfigLoadingRules
	overrides clientcmd.ConfigOverrides
}

// NewFlags returns flags that default to $KUBECONFIG, then ~/.kube/config, then the pod's service account.
func NewFlags() *Flags {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.MigrationRules = nil // reading must never move the user's files
	return &Flags{rules: rules}
}

// AddFlags binds kubectl's flags. cli-runtime's ConfigFlags has the same, but falls back on localhost:8080 if there is no
// kubeconfig, even in a pod once --as or --request-timeout is given.
func (f *Flags) AddFlags(fs *pflag.FlagSet) {
	fs.StringVar(&f.rules.ExplicitPath, clientcmd.RecommendedConfigPathFlag, "", "Path to the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	// API servers no longer take passwords.
	names.AuthOverrideFlags.Username, names.AuthOverrideFlags.Password = clientcmd.FlagInfo{}, clientcmd.FlagInfo{}
	clientcmd.BindOverrideFlags(&f.overrides, fs, names)
}

func (f *Flags) loader() clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(f.rules, &f.overrides)
}

// RESTConfig returns a new configuration for the chosen cluster, with no client-side rate limit.
func (f *Flags) RESTConfig() (*rest.Config, error) {
	config, err := f.loader().ClientConfig()
	if err != nil {
		return nil, explain(err)
	}
	config.QPS = -1
	return config, nil
}

// Namespace returns the flag's value, else the context's, else the pod's own, else "default".
func (f *Flags) Namespace() (string, error) {
	namespace, _, err := f.loader().Namespace()
	if err != nil {
		return "", explain(err)
	}
	return namespace, nil
}

// Client returns a live client for the kinds that the given AddToScheme functions register.
func (f *Flags) Client(kinds ...func(*runtime.Scheme) error) (client.WithWatch, error) {
	config, err := f.RESTConfig()
	if err != nil {
		return nil, err
	}
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(kinds...)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, err
	}
	// The default handler logs through controller-runtime, which the commands do not set up.
	config.WarningHandlerWithContext = rest.WarningLogger{}
	return client.NewWithWatch(config, client.Options{Scheme: scheme})
}

func explain(err error) error {
	if clientcmd.IsEmptyConfig(err) {
		return errors.New("no cluster is configured: pass --kubeconfig or set KUBECONFIG")
	}
	return fmt.Errorf("kubeconfig: %w", err)
}
