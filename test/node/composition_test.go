package node

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/hack/image"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/node"
)

// The synthesizer reports what it finds in its container.
const curiousComposition = `
apiVersion: eno.azure.io/v1
kind: Synthesizer
metadata: {name: curious}
spec:
  image: busybox:1.37
  command:
  - sh
  - -c
  - |
    printf '{"items":[{"apiVersion":"v1","kind":"ConfigMap","metadata":{"name":"curious","namespace":"default"},"data":{"found":"%s"}}]}' \
      "user=$(id -u) tokens=$(find /var /run /flotilla -name token 2>/dev/null | wc -l) root=$(awk '$2 == "/" { print substr($4, 1, 2) }' /proc/mounts)"
---
apiVersion: eno.azure.io/v1
kind: Composition
metadata: {name: curious}
spec: {synthesizer: {name: curious}}
`

// Compositions get a release of their own, or their broad rights would hide what the other controllers' rules lack.
// It is confined to a namespace, which gives it the fewest rights that the chart can.
func TestCompositions(t *testing.T) {
	bed.NeedLocal(t)
	t.Parallel()
	install(t) // for the image, and to end any other release's Compositions
	ns := bed.Namespace(t)
	watchFleet(t, ns)
	bed.Helm(t, "install", "eno", chart, "-n", ns, "--take-ownership", "--wait", "--set",
		"replicas=2,watchNamespaces={default},compositions.enabled=true,rollouts.enabled=false,deploymentConfigs.enabled=false").OK(t)
	bed.Load(t, node.Busybox(t, nil), "busybox:1.37")

	t.Run("the example", func(t *testing.T) {
		t.Parallel()
		bed.Kubectl(t, "apply", "-f", "../../examples/composition.yaml").OK(t)
		awaitComposition(t, "hello", "deployment/hello", "{.status.readyReplicas}", "2")
		bed.Kubectl(t, "delete", "composition/hello", "--timeout=1m").OK(t)
		bed.Kubectl(t, "wait", "--for=delete", "deployment/hello").OK(t)
	})
	t.Run("no credential", func(t *testing.T) {
		t.Parallel()
		bed.Apply(t, "default", curiousComposition)
		awaitComposition(t, "curious", "configmap/curious", "{.data.found}", "user=65532 tokens=0 root=ro")
	})
	t.Run("Eno's examples", enoExamples)
}

func enoExamples(t *testing.T) {
	eno := os.Getenv("FLOTILLA_ENO")
	if eno == "" {
		t.Skip("set FLOTILLA_ENO to a checkout of Azure/eno")
	}
	t.Parallel()
	apply := func(t *testing.T, example string) {
		bed.Kubectl(t, "apply", "-f", filepath.Join(eno, "examples", example, "example.yaml")).OK(t)
	}
	// The node reaches no public registry, so busybox stands in for the images that the examples name.
	bed.Push(t, node.Busybox(t, image.Files{"/bin/bash": {Data: []byte("#!/bin/sh\nexec sh \"$@\"\n"), Executable: true}}), "library/ubuntu:latest")
	bed.Push(t, node.WebServer(t, "nginx"), "library/nginx:latest")
	for _, example := range []string{"01-minimal", "04-readiness", "103-ignore-side-effects"} {
		apply(t, example)
	}
	awaitComposition(t, "minimal-example", "configmap/some-config", "{.data.someKey}", "someVal")
	awaitComposition(t, "readiness-example", "configmap/readiness-example", "{.data.status}", "Ready")
	awaitComposition(t, "ignore-side-effects-example", "deployment/my-app", "{.status.readyReplicas}", "1")

	t.Run("in Go", func(t *testing.T) {
		program, err := os.ReadFile(os.Getenv("FLOTILLA_ENO_SYNTHESIZER"))
		if err != nil {
			t.Skip("set FLOTILLA_ENO_SYNTHESIZER to the static program of Eno's examples/02-go-synthesizer")
		}
		img, err := image.New(runtime.GOARCH, v1.Config{}, image.Files{"/bin/synthesize": {Data: program, Executable: true}})
		testbed.Must(t, err)
		bed.Apply(t, "", fmt.Sprintf(`{apiVersion: eno.azure.io/v1, kind: Synthesizer, metadata: {name: go-synth-example},
  spec: {image: %q, refs: [{key: example-input, resource: {version: v1, kind: ConfigMap}}]}}`, bed.Push(t, img, "eno/go:1")))
		apply(t, "02-go-synthesizer")
		awaitComposition(t, "go-synth-example", "deployment/example-nginx-deployment", "{.status.readyReplicas}", "1")
	})
}

// awaitComposition waits until a Composition is ready, and a field of one of its resources has a value.
func awaitComposition(t *testing.T, name, resource, field, want string) {
	t.Helper()
	testbed.Within(t, 3*time.Minute, name+" to be ready", func() error {
		var comp enov1.Composition
		testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKey{Namespace: "default", Name: name}, &comp))
		if summary := comp.Status.Simplified; summary == nil || summary.Status != enov1.StatusReady {
			return fmt.Errorf("it is %+v", summary)
		}
		if got := bed.Kubectl(t, "get", resource, "-o", "jsonpath="+field); got.Stdout != want {
			return fmt.Errorf("%s of %s: %s", field, resource, got)
		}
		return nil
	})
}
