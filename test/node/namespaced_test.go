package node

import (
	"fmt"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

// A team that has rights in one namespace only installs a fleet of its own, beside the cluster's.
func TestNamespacedInstall(t *testing.T) {
	bed.NeedLocal(t)
	t.Parallel()
	install(t) // for the CRDs
	ns := bed.Namespace(t)
	watchFleet(t, ns)
	bed.Kubectl(t, "create", "rolebinding", "team", "-n", ns, "--clusterrole=cluster-admin", "--user=team").OK(t)
	kubeconfig, err := bed.KubeconfigFor("team")
	testbed.Must(t, err)
	apps := &workloads{namespace: bed.Namespace(t), labels: "argo-rollouts.argoproj.io/controller-instance-id: team", count: 3}
	bed.Kubectl(t, "create", "rolebinding", "team", "-n", apps.namespace, "--clusterrole=cluster-admin", "--user=team").OK(t)

	bed.Helm(t, "install", "team", chart, "-n", ns, "--kubeconfig", kubeconfig, "--wait",
		"--set", fmt.Sprintf("replicas=2,watchNamespaces={%s},crds.install=false,instanceID=team", apps.namespace)).OK(t)
	for range 2 {
		apps.release(t)
		apps.awaitReleased(t)
	}
	// Scaled to zero first, the replicas leave with their rights, and none of their requests is denied.
	bed.Kubectl(t, "scale", "-n", ns, "statefulset/team-flotilla", "--replicas=0").OK(t)
	bed.Kubectl(t, "wait", "--for=delete", "pods", "--all", "-n", ns, "--timeout=1m").OK(t)
	bed.Helm(t, "uninstall", "team", "-n", ns, "--kubeconfig", kubeconfig).OK(t)
}
