package registry

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	openshift "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// Keyring holds the logins of one namespace's pull secrets. The fleet's own Docker configuration is never used.
type Keyring struct {
	logins     []login
	unreadable []string // names of secrets
}

type login struct {
	host, path string
	auth       auth.Credential
}

// dockerAuth is one entry of a Docker configuration.
type dockerAuth auth.Credential

func (d *dockerAuth) UnmarshalJSON(data []byte) error {
	var entry struct{ Username, Password, Auth, IdentityToken, RegistryToken string }
	if err := json.Unmarshal(data, &entry); err != nil {
		return err
	}
	if entry.Auth != "" {
		pair, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(entry.Auth, "=\r\n"))
		user, password, ok := strings.Cut(string(pair), ":")
		if err != nil || !ok {
			return errors.New("auth is not user:password in base64")
		}
		entry.Username, entry.Password = user, password
	}
	*d = dockerAuth{Username: entry.Username, Password: entry.Password, RefreshToken: entry.IdentityToken, AccessToken: entry.RegistryToken}
	return nil
}

// NewKeyring reads pull secrets of both formats.
func NewKeyring(secrets []corev1.Secret) Keyring {
	var ring Keyring
	for _, secret := range secrets {
		if secret.Annotations[openshift.ExcludeImageSecretAnnotation] == "true" {
			continue
		}
		var config struct {
			Auths map[string]dockerAuth `json:"auths"`
		}
		var err error
		if secret.Type == corev1.SecretTypeDockercfg {
			err = json.Unmarshal(secret.Data[corev1.DockerConfigKey], &config.Auths)
		} else {
			err = json.Unmarshal(secret.Data[corev1.DockerConfigJsonKey], &config)
		}
		if err != nil { // which may quote the secret
			ring.unreadable = append(ring.unreadable, secret.Name)
			continue
		}
		for location, entry := range config.Auths {
			ring.logins = append(ring.logins, newLogin(location, auth.Credential(entry)))
		}
	}
	slices.SortStableFunc(ring.logins, func(a, b login) int { return cmp.Compare(len(b.path), len(a.path)) })
	return ring
}

// newLogin takes a location as docker and the kubelet do: with or without a scheme, an API version and a path.
func newLogin(location string, credential auth.Credential) login {
	location = strings.TrimPrefix(strings.TrimPrefix(location, "https://"), "http://")
	host, prefix, _ := strings.Cut(strings.TrimSuffix(location, "/")+"/", "/")
	if host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	if prefix == "v1/" || prefix == "v2/" {
		prefix = ""
	}
	return login{host: host, path: prefix, auth: credential}
}

// candidates returns the logins to try for a repository, the most specific first and no login last.
func (k Keyring) candidates(repository name.Repository) []auth.Credential {
	var found []auth.Credential
	for _, l := range k.logins {
		if matchHost(l.host, repository.RegistryStr()) && strings.HasPrefix(repository.RepositoryStr()+"/", l.path) {
			found = append(found, l.auth)
		}
	}
	return append(found, auth.EmptyCredential)
}

// matchHost lets a * stand for one part of a name, and never for a port.
func matchHost(pattern, host string) bool {
	parts := strings.NewReplacer(".", "/", ":", "/:")
	matched, _ := path.Match(parts.Replace(pattern), parts.Replace(host))
	return matched || pattern == host
}
