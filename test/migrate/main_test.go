// Package migrate tests moving in and out: the guards, flotilla check, adopt and release.
package migrate

import (
	"fmt"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
)

var (
	bed     testbed.Bed
	schemes = []func(*runtime.Scheme) error{rollouts.AddToScheme, applications.AddToScheme}
)

func TestMain(m *testing.M) {
	if argocd.Binary() != "" {
		testbed.Isolate()
	}
	bed.Main(m, testbed.Options{Level: testbed.StandIn, Audit: true, Schemes: schemes, Manifests: []string{argocd.ApplicationSetCRD}})
}

// startFleet starts one replica, with its Leases in the namespace.
func startFleet(t *testing.T, namespace string, args ...string) *testbed.Fleet {
	t.Helper()
	return bed.NewFleet(t, fleetOptions(namespace, args...))
}

func fleetOptions(namespace string, args ...string) testbed.FleetOptions {
	return testbed.FleetOptions{Namespace: namespace, Replicas: 1, Args: append([]string{"--lease-duration=5s", "--renew-period=1s"}, args...)}
}

func get[T any, P interface {
	*T
	client.Object
}](t *testing.T, namespace, name string) P {
	t.Helper()
	obj := P(new(T))
	testbed.Must(t, bed.Client.Get(t.Context(), client.ObjectKey{Namespace: namespace, Name: name}, obj))
	return obj
}

// rollout is a Rollout's YAML. labels and canary are the insides of flow mappings.
func rollout(name, image, labels, canary string) string {
	return fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: %[1]s, labels: {%[3]s}}
spec:
  replicas: 2
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: web, image: %[2]q}]}
  strategy: {canary: {%[4]s}}
`, name, image, labels, canary)
}

func awaitPhase(t *testing.T, namespace, name string, want rollouts.RolloutPhase) {
	t.Helper()
	testbed.Eventually(t, name+" to be "+string(want), func() error {
		if ro := get[rollouts.Rollout](t, namespace, name); ro.Status.Phase != want || ro.Status.ObservedGeneration != fmt.Sprint(ro.Generation) {
			return fmt.Errorf("it is %q: %s", ro.Status.Phase, ro.Status.Message)
		}
		return nil
	})
}

// grant gives a group rules in a namespace, or everywhere if that is empty.
func grant(t *testing.T, group, namespace, rules string) {
	t.Helper()
	kind := "Role"
	if namespace == "" {
		kind = "ClusterRole"
	}
	bed.Apply(t, namespace, fmt.Sprintf(`
{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]s, metadata: {name: %[2]s}, rules: [%[3]s]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: %[1]sBinding, metadata: {name: %[2]s},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %[1]s, name: %[2]s}, subjects: [{kind: Group, name: %[2]s}]}`, kind, group, rules))
}
