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

// AddFlags binds the flags under kubectl's names.
func (f *Flags) AddFlags(fs *pflag.FlagSet) {
	o := &f.overrides
	fs.StringVar(&f.rules.ExplicitPath, "kubeconfig", "", "path of the kubeconfig file")
	fs.StringVar(&o.CurrentContext, "context", "", "kubeconfig context to use")
	fs.StringVarP(&o.Context.Namespace, "namespace", "n", "", "namespace (default: the context's, or the pod's own)")
	fs.StringVar(&o.Context.Cluster, "cluster", "", "kubeconfig cluster to use")
	fs.StringVar(&o.Context.AuthInfo, "user", "", "kubeconfig user to use")
	fs.StringVar(&o.ClusterInfo.Server, "server", "", "address of the Kubernetes API server")
	fs.StringVar(&o.ClusterInfo.CertificateAuthority, "certificate-authority", "", "file of the API server's certificate authority")
	fs.BoolVar(&o.ClusterInfo.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "do not check the API server's certificate")
	fs.StringVar(&o.AuthInfo.Token, "token", "", "bearer token for the API server")
	fs.StringVar(&o.AuthInfo.Impersonate, "as", "", "user to impersonate")
	fs.StringArrayVar(&o.AuthInfo.ImpersonateGroups, "as-group", nil, "group to impersonate; may be repeated")
	fs.StringVar(&o.Timeout, "request-timeout", "", "time limit of one request, such as 30s (default: none)")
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
