// Package argocd runs the processes of a real Argo CD on a testbed. They listen on all addresses, so they start
// only after testbed.Isolate:
//
//	func TestMain(m *testing.M) {
//		if argocd.Binary() != "" {
//			testbed.Isolate()
//		}
//		...
//	}
//
//	argo := argocd.New(t, bed.Cluster, "argocd")
//	argo.Start(t, argocd.Controller)
package argocd

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/apptest"
)

// Binary returns $FLOTILLA_ARGOCD: the one argocd program that is all of Argo CD's components.
func Binary() string { return os.Getenv("FLOTILLA_ARGOCD") }

// Need skips a test that has no Argo CD to run.
func Need(t testing.TB) {
	t.Helper()
	if Binary() == "" {
		t.Skip("set FLOTILLA_ARGOCD to the argocd binary")
	}
}

// An Installation is one Argo CD, whose processes end with the test that made it.
type Installation struct {
	// Namespace is the control namespace.
	Namespace string
	// Env is added to the environment of each process that starts later, such as ARGOCD_K8S_CLIENT_QPS=1000.
	Env []string

	t         testing.TB
	cluster   *testbed.Cluster
	home      string
	addresses map[Component]string
	processes map[Component]*testbed.Process
}

// New prepares a control namespace, with settings and the default project, and starts nothing yet.
// It skips the test without a Binary.
func New(t testing.TB, cluster *testbed.Cluster, namespace string) *Installation {
	t.Helper()
	Need(t)
	testbed.Must(t, testbed.LoopbackOnly())
	home, err := os.MkdirTemp(cluster.Dir, "argocd") //nolint:usetesting // A socket's path must be short, which that of t.TempDir is not.
	testbed.Must(t, err)
	// The repo-server asks this script about each commit's signature. No output means that there is none.
	testbed.Must(t, os.WriteFile(filepath.Join(home, "git-verify-wrapper.sh"), []byte("#!/bin/sh\n"), 0o700))
	testbed.Must(t, cluster.ApplyYAML(t.Context(), namespace, apptest.Control(namespace)+settings))
	return &Installation{
		Namespace: namespace, t: t, cluster: cluster, home: home,
		addresses: map[Component]string{}, processes: map[Component]*testbed.Process{},
	}
}

const settings = `
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: for-tests-only}
---
` + ApplicationSetCRD

// ApplicationSetCRD takes any content. New applies it; put it among Options.Manifests too if the garbage collector
// must know it at once.
const ApplicationSetCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: applicationsets.argoproj.io}
spec:
  group: argoproj.io
  names: {kind: ApplicationSet, plural: applicationsets}
  scope: Namespaced
  versions:
  - name: v1alpha1
    served: true
    storage: true
    subresources: {status: {}}
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

// User returns the name under which a component appears in the audit log.
func (a *Installation) User(c Component) string { return a.Namespace + "." + string(c) }

// Core runs `argocd --core`, which needs a ready pod labelled as the repo-server, and no process.
func (a *Installation) Core(t testing.TB, args ...string) testbed.Result {
	t.Helper()
	return a.capture(t, append(args, "--core"))
}

// CLI runs `argocd` against the Server.
func (a *Installation) CLI(t testing.TB, args ...string) testbed.Result {
	t.Helper()
	return a.capture(t, append(args, "--plaintext", "--server", a.Address(Server)))
}

func (a *Installation) capture(t testing.TB, args []string) testbed.Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	result, err := testbed.Capture(a.command(ctx, t, "argocd", args))
	testbed.Must(t, err)
	return result
}

// command gives each component a user of its own, and nothing of the developer's own Argo CD settings.
func (a *Installation) command(ctx context.Context, t testing.TB, c Component, args []string) *exec.Cmd {
	t.Helper()
	path, err := a.cluster.KubeconfigFor(a.User(c), testbed.Admins)
	testbed.Must(t, err)
	config, err := clientcmd.LoadFromFile(path)
	testbed.Must(t, err)
	config.Contexts[config.CurrentContext].Namespace = a.Namespace
	testbed.Must(t, clientcmd.WriteToFile(*config, path))

	program := Binary()
	if c == Redis {
		program = string(Redis)
	}
	program, err = exec.LookPath(program)
	testbed.Must(t, err)
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = a.home
	cmd.Env = append([]string{
		"ARGOCD_BINARY_NAME=" + string(c), "KUBECONFIG=" + path, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false",
		"HOME=" + a.home, "TMPDIR=" + a.home, "PATH=" + a.home + ":" + os.Getenv("PATH"),
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(a.home, "ask.sock"), "ARGOCD_PLUGINSOCKFILEPATH=" + a.home,
	}, a.Env...)
	return cmd
}
