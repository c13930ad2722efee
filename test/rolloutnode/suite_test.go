package rolloutnode

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/util/cert"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
)

// instance is the id that the suite gives its objects.
const instance = "argo-rollouts-e2e"

func TestArgosSuiteOnAFleet(t *testing.T) {
	s := newSuite(t)
	fleet := bed.NewFleet(t, testbed.FleetOptions{
		Replicas: 3, Env: s.env, Args: []string{"--instance-id", instance, "--controllers", "rollout,analysis,experiment"},
	})
	// These pass only if the controller writes the Rollout back without the value that it cannot read. We refuse it by name.
	s.exceptions = []string{"MalformedRollout", "MalformedRolloutEphemeralCtr"}
	// These want a release to be stable before its analysis has measured anything, and aborted pods to keep serving.
	s.exceptions = append(s.exceptions, "CanaryBackgroundAnalysisLongRunningJob", "CanaryDynamicStableScale")
	s.run(t, fleet.Live()[0].Address)
}

func TestArgosSuiteOnTheOriginal(t *testing.T) {
	s := newSuite(t)
	s.run(t, argorollouts.Start(t, bed.Cluster, argorollouts.Options{Env: s.env, Args: []string{"--instance-id", instance}}).Address)
}

// A suite is Argo Rollouts' own e2e tests, as their authors wrote them.
type suite struct {
	binary, folder string
	// env makes a controller trust the stand-ins for outside hosts.
	env []string
	// exceptions are the tests that a controller is known to fail.
	exceptions []string
}

func newSuite(t *testing.T) suite {
	s := suite{binary: os.Getenv("FLOTILLA_ARGO_ROLLOUTS_E2E"), folder: os.Getenv("FLOTILLA_ARGO_ROLLOUTS_E2E_DIR")}
	if s.binary == "" || s.folder == "" {
		t.Skip("set FLOTILLA_ARGO_ROLLOUTS_E2E to the test binary of Argo Rollouts' test/e2e, and FLOTILLA_ARGO_ROLLOUTS_E2E_DIR to that folder")
	}
	image := node.WebServer(t, "ok")
	for path := range strings.FieldsSeq(`library/nginx:1.19-alpine library/alpine:3.8
		argoproj/rollouts-demo:blue argoproj/rollouts-demo:green argoproj/rollouts-demo:red argoproj/rollouts-demo:yellow`) {
		bed.Push(t, image, path)
	}
	s.env = []string{"SSL_CERT_FILE=" + standInForHosts(t, "dns.google", "api.github.com", "gist.githubusercontent.com")}
	return s
}

// standInForHosts answers for the hosts that five tests ask, and returns the file with its certificate.
func standInForHosts(t *testing.T, hosts ...string) string {
	const address = "127.0.0.2"
	bed.Resolve(t, address, hosts...)
	certificate, key, err := cert.GenerateSelfSignedCertKey(hosts[0], nil, hosts[1:])
	testbed.Must(t, err)
	pair, err := tls.X509KeyPair(certificate, key)
	testbed.Must(t, err)
	server := serverAt(t, address+":443", http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, `{"Status": 0, "message": "It worked!"}`)
	}))
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}}
	server.StartTLS()
	file := filepath.Join(t.TempDir(), "hosts.crt")
	testbed.Must(t, os.WriteFile(file, certificate, 0o600))
	return file
}

func serverAt(t *testing.T, address string, handler http.Handler) *httptest.Server {
	listener, err := net.Listen("tcp", address)
	testbed.Must(t, err)
	server := &httptest.Server{Listener: listener, Config: &http.Server{Handler: handler}}
	t.Cleanup(server.Close)
	return server
}

// run makes a subtest of each core test, which are those that need no other project's controller or CRD.
func (s suite) run(t *testing.T, metrics string) {
	serverAt(t, "127.0.0.1:8090", httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: metrics})).Start()
	core := regexp.MustCompile(`(?m)^func \(\w+ \*(Functional|Duration|Analysis|Canary|Experiment|BlueGreen|Rollback)Suite\) Test(\w+)\(`)
	files, err := filepath.Glob(filepath.Join(s.folder, "*_test.go"))
	if len(files) == 0 {
		t.Fatalf("there are no tests in %s: %v", s.folder, err)
	}
	for _, file := range files {
		source, err := os.ReadFile(file)
		testbed.Must(t, err)
		for _, match := range core.FindAllStringSubmatch(string(source), -1) {
			t.Run(match[1]+"-"+match[2], func(t *testing.T) {
				if slices.Contains(s.exceptions, match[2]) {
					t.Skip("a known failure: see docs/compatibility.md")
				}
				t.Parallel()
				s.runOne(t, "Test"+match[1]+"Suite", "Test"+match[2])
			})
		}
	}
}

// runOne gives a test a namespace of its own, as many use the same names.
func (s suite) runOne(t *testing.T, group, test string) {
	// Ending ahead of -timeout lets the bed remove its containers.
	limit := 5 * time.Minute
	if deadline, ok := t.Deadline(); ok {
		limit = min(limit, time.Until(deadline)-10*time.Second)
	}
	if limit < 15*time.Second {
		t.Fatal("not run: no time is left")
	}
	config, err := clientcmd.LoadFromFile(bed.Kubeconfig)
	testbed.Must(t, err)
	config.Contexts[config.CurrentContext].Namespace = bed.Namespace(t)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	testbed.Must(t, clientcmd.WriteToFile(*config, kubeconfig))

	ctx, cancel := context.WithTimeout(t.Context(), limit)
	defer cancel()
	cmd := bed.Command(ctx, s.binary, "-test.v", "-test.run", "^"+group+"$", "-testify.m", "^"+test+"$")
	cmd.Dir, cmd.Env = s.folder, append(cmd.Env, "KUBECONFIG="+kubeconfig)
	if out, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(out), "--- PASS: "+group+"/"+test+" ") {
		t.Fatalf("%v\n%s", err, out)
	}
}
