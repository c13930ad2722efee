// Package destination reads cluster Secrets, and finds the cluster that an Application names.
package destination

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/directive"
)

// Cluster is a place that Applications deploy to. Two that are equal need only one connection.
type Cluster struct {
	Name, Server string
	// Project, if set, is the project that the cluster belongs to.
	Project string

	namespaces       string
	clusterResources bool
	config           string
	// invalidated is the Secret's refresh annotation, by which Argo CD's clients ask for the cluster to be read afresh.
	invalidated string
}

// String leaves out the credentials.
func (c Cluster) String() string { return c.Server }

// Namespaces returns the only namespaces that may be managed, or nil for all.
func (c Cluster) Namespaces() []string { return directive.Split(c.namespaces) }

// Manages reports whether the cluster's Secret lets objects in namespace be managed; "" is the cluster scope.
func (c Cluster) Manages(namespace string) bool {
	only := c.Namespaces()
	return len(only) == 0 || slices.Contains(only, namespace) || (namespace == "" && c.clusterResources)
}

// Resolve finds dest among the control namespace's Secrets. With inCluster, the fleet's own cluster needs none.
func Resolve(dest v1alpha1.ApplicationDestination, secrets []*corev1.Secret, inCluster bool) (Cluster, error) {
	if (dest.Server == "") == (dest.Name == "") {
		return Cluster{}, errors.New("spec.destination must have either a server or a name")
	}
	server := strings.TrimRight(dest.Server, "/")
	found := clusters(secrets, func(name, at string) bool {
		return (server != "" && at == server) || (dest.Name != "" && name == dest.Name)
	})
	switch {
	case len(found) == 0:
		return Cluster{}, fmt.Errorf("no cluster Secret describes the destination %q", dest.Server+dest.Name)
	case slices.ContainsFunc(found, func(c Cluster) bool { return c.Server != found[0].Server }):
		return Cluster{}, fmt.Errorf("%d clusters are named %q", len(found), dest.Name)
	case found[0].Server == v1alpha1.InClusterServer && !inCluster:
		return Cluster{}, errors.New("the destination is the fleet's own cluster, but cluster.inClusterEnabled is false")
	}
	return found[0], nil
}

// Concerns reports whether a cluster Secret has a say in what dest resolves to.
func Concerns(dest v1alpha1.ApplicationDestination, secret *corev1.Secret) bool {
	name, server := identity(secret)
	return server == strings.TrimRight(dest.Server, "/") || name == dest.Name && name != "" ||
		server == v1alpha1.InClusterServer && dest.Name == v1alpha1.InClusterName
}

func identity(secret *corev1.Secret) (name, server string) {
	return strings.TrimSpace(string(secret.Data["name"])), strings.TrimRight(strings.TrimSpace(string(secret.Data["server"])), "/")
}

// clusters are ordered by their Secrets' names, so that every replica picks the same of two for one server.
func clusters(secrets []*corev1.Secret, wanted func(name, server string) bool) (found []Cluster) {
	homeDescribed := false
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(s *corev1.Secret) bool { return s.Labels[v1alpha1.LabelSecretType] != "cluster" })
	slices.SortFunc(secrets, func(a, b *corev1.Secret) int { return strings.Compare(a.Name, b.Name) })
	for _, s := range secrets {
		text := func(key string) string { return strings.TrimSpace(string(s.Data[key])) }
		name, server := identity(s)
		homeDescribed = homeDescribed || server == v1alpha1.InClusterServer
		// A Secret without a server would otherwise stand for localhost.
		if server != "" && wanted(name, server) {
			found = append(found, Cluster{
				Name: name, Server: server, Project: text("project"),
				namespaces: text("namespaces"), clusterResources: text("clusterResources") == "true", config: text("config"),
				invalidated: s.Annotations[v1alpha1.AnnotationRefresh],
			})
		}
	}
	if !homeDescribed && wanted(v1alpha1.InClusterName, v1alpha1.InClusterServer) {
		found = append(found, Cluster{Name: v1alpha1.InClusterName, Server: v1alpha1.InClusterServer})
	}
	return found
}

// credentials is the JSON under a cluster Secret's key "config".
type credentials struct {
	Username, Password, BearerToken string
	TLSClientConfig                 struct {
		Insecure                  bool
		ServerName                string
		CAData, CertData, KeyData []byte
	}
	AWSAuthConfig      *awsAuth
	ExecProviderConfig *execProvider
	ProxyURL           string
	DisableCompression bool
}

type execProvider struct {
	Command, APIVersion, InstallHint string
	Args                             []string
	Env                              map[string]string
	ProvideClusterInfo               bool
	// Config reaches the program with the cluster's description.
	Config json.RawMessage
}

// RESTConfig returns how to reach the cluster. home is how this process reaches its own.
func (c Cluster) RESTConfig(home *rest.Config) (*rest.Config, error) {
	var creds credentials
	if c.config != "" && json.Unmarshal([]byte(c.config), &creds) != nil {
		// The decoder's message may quote the Secret.
		return nil, fmt.Errorf("the Secret of cluster %s: config is not valid: it must be JSON, with certificates in base64", c.Server)
	}
	if c.Server == v1alpha1.InClusterServer {
		return creds.atHome(home), nil
	}
	tls := creds.TLSClientConfig
	config := &rest.Config{
		Host: c.Server, UserAgent: home.UserAgent, QPS: home.QPS, Burst: home.Burst, DisableCompression: creds.DisableCompression,
		TLSClientConfig: rest.TLSClientConfig{
			Insecure: tls.Insecure, ServerName: tls.ServerName, CAData: tls.CAData, CertData: tls.CertData, KeyData: tls.KeyData,
		},
	}
	switch {
	case creds.AWSAuthConfig != nil:
		config.Wrap(creds.AWSAuthConfig.transport())
	case creds.ExecProviderConfig != nil:
		config.ExecProvider = creds.ExecProviderConfig.config()
	default:
		config.Username, config.Password, config.BearerToken = creds.Username, creds.Password, creds.BearerToken
	}
	if creds.ProxyURL != "" {
		proxy, err := url.Parse(creds.ProxyURL)
		if err != nil || !slices.Contains([]string{"http", "https", "socks5"}, proxy.Scheme) {
			return nil, fmt.Errorf("the Secret of cluster %s: proxyUrl must be an http, https or socks5 URL", c.Server)
		}
		config.Proxy = http.ProxyURL(proxy)
	}
	return config, nil
}

// atHome keeps the fleet's own identity, unless the Secret gives another.
func (c credentials) atHome(home *rest.Config) *rest.Config {
	if c.BearerToken == "" && c.Username == "" {
		return rest.CopyConfig(home)
	}
	config := rest.AnonymousClientConfig(home)
	config.Username, config.Password, config.BearerToken = c.Username, c.Password, c.BearerToken
	return config
}

func (e *execProvider) config() *clientcmdapi.ExecConfig {
	config := &clientcmdapi.ExecConfig{
		Command: e.Command, Args: e.Args, APIVersion: e.APIVersion, InstallHint: e.InstallHint,
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode, ProvideClusterInfo: e.ProvideClusterInfo,
	}
	if len(e.Config) > 0 {
		config.Config = &runtime.Unknown{Raw: e.Config, ContentType: runtime.ContentTypeJSON}
	}
	for name, value := range e.Env {
		config.Env = append(config.Env, clientcmdapi.ExecEnvVar{Name: name, Value: value})
	}
	// client-go shares credentials between equal configurations.
	slices.SortFunc(config.Env, func(a, b clientcmdapi.ExecEnvVar) int { return strings.Compare(a.Name, b.Name) })
	return config
}
