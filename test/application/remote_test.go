package application_test

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

func clusterSecret(name, server, config string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: %s, labels: {%s: cluster}}, stringData: {name: %[1]s, server: %[3]q, config: %q}}`,
		name, v1alpha1.LabelSecretType, server, config)
}

// signIns returns a cluster Secret's config for each way of authenticating to a cluster.
func signIns(t *testing.T, remote *testbed.Bed) map[string]string {
	remote.Apply(t, "default", `{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: deployer}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: ServiceAccount, name: deployer, namespace: default}]`)
	account, request := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "deployer"}}, &authenticationv1.TokenRequest{}
	testbed.Must(t, remote.Client.SubResource("token").Create(t.Context(), account, request))
	credential := filepath.Join(t.TempDir(), "credential.json")
	const version = "client.authentication.k8s.io/v1"
	testbed.Must(t, os.WriteFile(credential, fmt.Appendf(nil, `{"apiVersion": %q, "kind": "ExecCredential", "status": {"token": %q}}`, version, request.Status.Token), 0o600))

	encode := func(data []byte) []byte {
		text, _ := json.Marshal(data)
		return text
	}
	trust := fmt.Sprintf(`"tlsClientConfig": {"caData": %s`, encode(remote.Config.CAData))
	return map[string]string{
		"certificate": fmt.Sprintf(`{%s, "certData": %s, "keyData": %s}}`, trust, encode(remote.Config.CertData), encode(remote.Config.KeyData)),
		"token":       fmt.Sprintf(`{%s}, "bearerToken": %q}`, trust, request.Status.Token),
		"program":     fmt.Sprintf(`{%s}, "execProviderConfig": {"command": "cat", "args": [%q], "apiVersion": %q}}`, trust, credential, version),
		"wrong":       fmt.Sprintf(`{%s}, "bearerToken": "wrong"}`, trust),
	}
}

func TestRemoteCluster(t *testing.T) {
	a := newApp(t)
	remote := testbed.New(t, testbed.Options{NoCRDs: true})
	configs, there := signIns(t, remote), a.sibling("there")
	there.Bed = remote
	signIn := func(how string) { bed.Apply(t, a.Control, clusterSecret(a.Name(), remote.Config.Host, configs[how])) }

	// It has no garbage collector, so deletions are in the background.
	a.start(configMap("a", "1"), selfHealing, options("CreateNamespace=true, PrunePropagationPolicy=background"),
		"spec: {destination: {server: '', name: "+a.Name()+"}}", "metadata: {finalizers: ["+v1alpha1.FinalizerResourcesBackground+"]}")
	a.WaitCondition(v1alpha1.ConditionInvalidSpecError, "no cluster Secret")
	for _, how := range []string{"certificate", "token", "program"} {
		signIn("wrong")
		a.WaitCondition(v1alpha1.ConditionComparisonError, "credentials")
		revision := a.push(configMap(how, "1"))
		signIn(how)
		a.WaitSynced(revision)
		a.equal("there and here", there.Value(how)+","+a.Value(how), "1,")
	}
	a.equal("pruned", there.Value("token"), "")
	remote.Patch(t, a.stub(configMaps, "program"), "data: {value: drift}")
	a.waitFor("a self-heal", func() bool { return there.Value("program") == "1" })

	remote.StopAPIServer()
	a.WaitCondition(v1alpha1.ConditionComparisonError, "cannot be reached")
	revision := a.push(configMap("after", "1"))
	testbed.Must(t, remote.StartAPIServer(t.Context()))
	a.WaitSynced(revision)

	a.remove()
	a.waitRemoved()
	a.equal("after the cascade", there.Value("after"), "")
}

// One cluster that never answers must not stall the others.
func TestASilentClusterHoldsUpOnlyItsOwnApplications(t *testing.T) {
	a, _ := newAppWithFleet(t, 2, "")
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/version" {
			t.Errorf("a worker is waiting for %s", r.URL)
		}
		<-t.Context().Done()
	}))
	t.Cleanup(silent.Close)
	bed.Apply(t, a.Control, clusterSecret("silent", silent.URL, "{}"))
	stuck, _ := a.family(10, "spec: {destination: {server: '', name: silent}}")
	a.WaitSynced(a.start(configMap("a", "1"), automated))
	for _, other := range stuck {
		other.WaitCondition(v1alpha1.ConditionComparisonError, "cannot be reached")
	}
	a.WaitSynced(a.push(configMap("a", "2")))
}

// One broken API must not stall the Applications that do not use it.
func TestAKindThatCannotBeListedHoldsUpOnlyItsOwnApplications(t *testing.T) {
	a := newApp(t)
	user, group := a.sibling("user"), a.Namespace+".example.com"
	converter := httptest.NewTLSServer(http.NotFoundHandler())
	t.Cleanup(converter.Close)
	bed.Apply(t, "", crd(group, "Thing", "Namespaced")+"    - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}\n")
	revision := a.Repo.Commit(files{"all.yaml": configMap("a", "1"), "user/all.yaml": manifest(group+"/v1 Thing", "thing", "") + configMap("b", "1")})
	a.Create(automated)
	user.Create(automated, "spec: {source: {path: user}}")
	user.WaitSynced(revision)

	convert := func(conversion string) {
		bed.Patch(t, a.stub("apiextensions.k8s.io/v1 CustomResourceDefinition", "things."+group), "spec: {conversion: "+conversion+"}")
	}
	trusted := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: converter.Certificate().Raw}))
	convert(fmt.Sprintf("{strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: %q, caBundle: %q}}}", converter.URL, trusted))
	a.waitFor("the conversion to fail", func() bool { return a.Read("thing", a.stub(group+"/v2 Thing", "thing")) != nil })
	revision = user.Push(files{"all.yaml": configMap("a", "2"), "user/all.yaml": manifest(group+"/v2 Thing", "thing", "")})
	user.WaitCondition(v1alpha1.ConditionComparisonError, "Thing")
	a.Refresh()
	a.WaitSynced(revision)
	a.equal("deleted", a.did("delete"), "[]")

	convert("{strategy: None, webhook: null}")
	user.WaitSynced(revision)
}
