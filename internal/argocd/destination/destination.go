// Package destination signs in to the cluster that a cluster Secret describes.
package destination

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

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
func RESTConfig(c settings.Cluster, home *rest.Config) (*rest.Config, error) {
	var creds credentials
	if c.Credentials() != "" && json.Unmarshal([]byte(c.Credentials()), &creds) != nil {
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
