package source_test

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/tls"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/keyutil"

	"github.com/flotilla-dev/flotilla/internal/argocd/source"
)

func requirePassword(w http.ResponseWriter, r *http.Request, next http.Handler) {
	if _, password, _ := r.BasicAuth(); password != "hunter2" {
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		http.Error(w, "who are you?", http.StatusUnauthorized)
		return
	}
	next.ServeHTTP(w, r)
}

func TestCredentialsAndTheirCachesStayWithTheirProject(t *testing.T) {
	f := setUp(t, nil)
	commit := f.Commit(files{"a.yaml": configMap("a")})
	f.Intercept(requirePassword)
	f.addSecret("repository", map[string]string{"url": f.URL, "username": "u", "password": "hunter2\n", "project": "default"})
	f.addSecret("repository", map[string]string{"url": f.URL, "username": "u", "password": "wrong"})
	f.expect(f.request("path: ."), "a")

	other := f.request("path: ., targetRevision: " + commit)
	other.Project = "other"
	if err := f.errorOf(other, "401", "credentials"); errors.Is(err, source.ErrUnreachable) {
		t.Errorf("%v would be tolerated as a passing fault", err)
	}

	f.settings.Secrets = nil
	f.addSecret("repository", map[string]string{"url": f.URL})
	f.addSecret("repo-creds", map[string]string{"url": strings.TrimSuffix(f.URL, "repo.git"), "password": "wrong"})
	f.addSecret("repo-creds", map[string]string{"url": strings.TrimSuffix(f.URL, "po.git"), "password": "hunter2"})
	f.expect(f.request("path: ."), "a")

	inline := strings.Replace(f.URL, "//", "//u:hunter2@", 1)
	f.expect(f.request("path: ., repoURL: "+inline), "a")
	f.expectError(f.request("path: ., targetRevision: nope, repoURL: "+inline), f.URL)
}

func TestTLS(t *testing.T) {
	f := setUp(t, files{"a.yaml": configMap("a")})
	server := httptest.NewUnstartedServer(f.Repo)
	server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()
	url := server.URL + "/repo.git"
	certificate, key, err := cert.GenerateSelfSignedCertKey("client", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	f.addSecret("repository", map[string]string{"url": url, "tlsClientCertData": string(certificate), "tlsClientCertKey": string(key)})
	f.expectError(f.request("path: ., repoURL: "+url), "unknown authority")
	f.settings.TLSCerts = map[string]string{"127.0.0.1": string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))}
	f.expect(f.request("path: ., repoURL: "+url), "a")
	f.settings.TLSCerts, f.settings.Secrets[0].Data["insecure"] = nil, []byte("true")
	f.expect(f.request("path: ., repoURL: "+url), "a")
}

func TestSSH(t *testing.T) {
	f := setUp(t, files{"a.yaml": configMap("a")})
	access, other := f.ServeSSH(), f.ServeSSH()
	at := "path: ., repoURL: " + access.URL
	f.expectError(f.request(at), "sshPrivateKey")
	f.addSecret("repo-creds", map[string]string{"url": strings.TrimSuffix(access.URL, "/repo.git"), "sshPrivateKey": strings.ReplaceAll(access.PrivateKey, "\n", "\r\n")})
	f.expectError(f.request(at), "host key is not in argocd-ssh-known-hosts-cm")
	f.settings.KnownHosts = strings.Fields(access.KnownHosts)[0] + " " + strings.SplitN(other.KnownHosts, " ", 2)[1]
	f.expectError(f.request(at), "host key differs")
	f.settings.KnownHosts = access.KnownHosts
	f.expect(f.request(at), "a")
	f.Commit(files{"b.yaml": configMap("b")})
	f.expect(f.request(at), "a b")
	f.expectError(f.request(at+"x"), "no such repository")
	f.settings.Secrets[0].Data["sshPrivateKey"] = []byte(other.PrivateKey)
	f.expectError(f.request(at), "unable to authenticate")
}

func TestGitHubApp(t *testing.T) {
	f := setUp(t, files{"a.yaml": configMap("a")})
	f.Intercept(requirePassword)
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	var issued atomic.Int64
	api := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		parts := strings.Split(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), ".")
		claims, _ := base64.RawURLEncoding.DecodeString(parts[1])
		signature, _ := base64.RawURLEncoding.DecodeString(parts[2])
		digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
		switch call := r.Method + " " + r.URL.Path; {
		case rsa.VerifyPKCS1v15(&key.PublicKey, crypto.SHA256, digest[:], signature) != nil || !strings.Contains(string(claims), `"iss":"7"`):
			w.WriteHeader(http.StatusUnauthorized)
		case call == "GET /repos/repo/installation":
			_, _ = fmt.Fprint(w, `{"id": 42}`)
		case call == "POST /app/installations/42/access_tokens":
			issued.Add(1)
			_, _ = fmt.Fprint(w, `{"token": "hunter2", "expires_at": "2100-01-01T00:00:00Z"}`)
		default:
			http.NotFound(w, r)
		}
	}))
	defer api.Close()
	encoded, _ := keyutil.MarshalPrivateKeyToPEM(key)
	f.addSecret("repository", map[string]string{"url": f.URL, "githubAppID": "7", "githubAppPrivateKey": string(encoded), "githubAppEnterpriseBaseUrl": api.URL})
	f.expect(f.request("path: ."), "a")
	f.expect(f.request("path: ."), "a")
	if issued.Load() != 1 {
		t.Errorf("%d tokens were issued", issued.Load())
	}
	f.settings.Secrets[0].Data["githubAppInstallationID"] = []byte("43")
	f.expectError(f.request("path: ."), "GitHub App 7", "404")
}
