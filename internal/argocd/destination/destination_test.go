package destination

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
)

func configFor(t *testing.T, server, credentials string) (*rest.Config, error) {
	t.Helper()
	cluster, err := settings.ResolveCluster(v1alpha1.ApplicationDestination{Server: server}, []*corev1.Secret{{
		ObjectMeta: metav1.ObjectMeta{Labels: map[string]string{v1alpha1.LabelSecretType: "cluster"}},
		Data:       map[string][]byte{"server": []byte(server), "config": []byte(credentials)},
	}}, false)
	if err != nil {
		t.Fatal(err)
	}
	return RESTConfig(cluster, &rest.Config{})
}

func TestABadConfigIsNotQuoted(t *testing.T) {
	_, err := configFor(t, "https://a", `{"bearerToken": hunter2}`)
	if err == nil || strings.Contains(err.Error(), "hunter2") {
		t.Errorf("got %v", err)
	}
}

func TestAWSAuthSendsAPresignedCall(t *testing.T) {
	// With these, signing needs no request.
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "KEYID", "AWS_SECRET_ACCESS_KEY": "key", "AWS_REGION": "eu-west-1", "AWS_EC2_METADATA_DISABLED": "true",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	tokens := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		tokens <- r.Header.Get("Authorization")
		fmt.Fprint(w, "{}")
	}))
	defer server.Close()
	config, err := configFor(t, server.URL, `{"awsAuthConfig": {"clusterName": "prod"}}`)
	if err == nil {
		_, err = discovery.NewDiscoveryClientForConfigOrDie(config).ServerVersionWithContext(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(<-tokens, "Bearer k8s-aws-v1."))
	if err != nil {
		t.Fatal(err)
	}
	call, err := url.Parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"Action": "GetCallerIdentity", "X-Amz-SignedHeaders": "x-k8s-aws-id", "X-Amz-Credential": "/eu-west-1/sts/", "X-Amz-Expires": "60"} {
		if got := call.Query().Get(name); !strings.Contains(got, want) {
			t.Errorf("%s is %q", name, got)
		}
	}
}
