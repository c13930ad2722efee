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
)

func secret(id, name, server string) *corev1.Secret {
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Name: id, Labels: map[string]string{v1alpha1.LabelSecretType: "cluster"}},
		Data:       map[string][]byte{"name": []byte(name), "server": []byte(server)},
	}
}

func TestResolve(t *testing.T) {
	secrets := []*corev1.Secret{
		secret("2", "second", "https://a"), secret("1", "first", "https://a/\n"), secret("3", "twin", "https://b"), secret("4", "twin", "https://c"), secret("5", "blank", ""),
	}
	for dest, want := range map[v1alpha1.ApplicationDestination]string{
		{Server: "https://a/"}:              "first https://a",
		{Name: "second"}:                    "second https://a",
		{Name: "in-cluster"}:                "in-cluster https://kubernetes.default.svc",
		{Name: "twin"}:                      "2 clusters are named",
		{Name: "blank"}:                     "no cluster Secret",
		{Name: "first", Server: "https://"}: "either a server or a name",
		{}:                                  "either a server or a name",
	} {
		cluster, err := Resolve(dest, secrets, true)
		if got := fmt.Sprint(cluster.Name, " ", cluster.Server, " ", err); !strings.Contains(got, want) {
			t.Errorf("%+v: got %s", dest, got)
		}
	}
	if _, err := Resolve(v1alpha1.ApplicationDestination{Name: "in-cluster"}, nil, false); err == nil {
		t.Error("the fleet's own cluster is a destination though it is switched off")
	}
}

func TestABadConfigIsNotQuoted(t *testing.T) {
	_, err := Cluster{Server: "https://a", config: `{"bearerToken": hunter2}`}.RESTConfig(&rest.Config{})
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
	config, err := Cluster{Server: server.URL, config: `{"awsAuthConfig": {"clusterName": "prod"}}`}.RESTConfig(&rest.Config{})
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
