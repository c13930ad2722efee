// Package library_test uses shard and election as another module would.
package library_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const (
	example   = "../../examples/sharded-operator"
	greetings = 30
)

func goInExample(t *testing.T, args ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "go", append([]string{"-C", example}, args...)...)
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	result, err := testbed.Capture(cmd)
	testbed.Must(t, err)
	return result.OK(t)
}

func TestTheLibraryBringsNoControllerWithIt(t *testing.T) {
	const module = "github.com/flotilla-dev/flotilla/"
	dependencies := goInExample(t, "list", "-deps", ".")
	if !strings.Contains(dependencies, module+"shard\n") {
		t.Fatalf("the example does not import shard:\n%s", dependencies)
	}
	for path := range strings.FieldsSeq(dependencies) {
		own, ours := strings.CutPrefix(path, module)
		library := own == "election" || own == "metrics" || own == "internal/limit" || own == "internal/quantity" || strings.HasPrefix(own, "shard")
		if ours && !library || strings.HasPrefix(path, "helm.sh/") || strings.Contains(path, "kustomize") {
			t.Errorf("importing the library compiles %s", path)
		}
	}
}

func TestTheExampleSharesItsWorkAndOutlivesAReplica(t *testing.T) {
	binary := filepath.Join(t.TempDir(), "greeter")
	goInExample(t, "build", "-buildvcs=false", "-o", binary, ".")
	crd, err := os.ReadFile(example + "/crd.yaml")
	testbed.Must(t, err)
	bed := testbed.New(t, testbed.Options{Level: testbed.APIOnly, NoCRDs: true, Audit: true, Manifests: []string{string(crd)}})
	namespace := bed.Namespace(t)

	var replicas []*testbed.Process
	for i := range 3 {
		name := fmt.Sprint("greeter-", i)
		kubeconfig, err := bed.KubeconfigFor(name, testbed.Admins)
		testbed.Must(t, err)
		replica, err := bed.Run(name, exec.Command(binary, "-kubeconfig", kubeconfig, "-namespace", namespace, "-name", name, "-lease-duration", "8s"))
		testbed.Must(t, err)
		replicas = append(replicas, replica)
	}
	var status shard.Status
	testbed.Eventually(t, "three replicas to hold slots", func() error {
		status, err = shard.ReadStatus(t.Context(), coordinationv1.NewForConfigOrDie(bed.Config).Leases(namespace), "greeter")
		if err == nil && (len(status.Members) != 3 || status.Unowned+status.Moving > 0 || len(status.Members[2].Slots) == 0) {
			return fmt.Errorf("%d members, %d slots unowned", len(status.Members), status.Unowned)
		}
		return err
	})

	began := time.Now()
	greet(t, bed, namespace, "world")
	creates, err := bed.Audit(func(r testbed.Request) bool {
		return r.Resource == "configmaps" && r.Verb == "create" && r.Namespace == namespace && r.Received.After(began)
	})
	testbed.Must(t, err)
	writers := map[string]bool{}
	for _, create := range creates {
		writers[create.User] = true
		if owner := testbed.OwnerOf(status, namespace, create.Name); create.User != owner {
			t.Errorf("%s created %s, which is %s's", create.User, create.Name, owner)
		}
	}
	if len(writers) < 2 {
		t.Errorf("the ConfigMaps were created by %v alone", writers)
	}

	replicas[0].Kill()
	greet(t, bed, namespace, "again")
}

func greet(t *testing.T, bed *testbed.Bed, namespace, whom string) {
	t.Helper()
	for i := range greetings {
		bed.Apply(t, namespace, fmt.Sprintf("{apiVersion: example.com/v1, kind: Greeting, metadata: {name: g%d}, spec: {whom: %s}}", i, whom))
	}
	for i := range greetings {
		key := client.ObjectKey{Namespace: namespace, Name: fmt.Sprint("g", i)}
		testbed.Eventually(t, key.Name+" to greet "+whom, func() error {
			var got corev1.ConfigMap
			if err := bed.Client.Get(t.Context(), key, &got); err != nil || got.Data["text"] == "Hello, "+whom {
				return err
			}
			return fmt.Errorf("it says %q", got.Data["text"])
		})
	}
}
