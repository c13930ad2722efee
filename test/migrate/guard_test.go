package migrate

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

const lock = "argo-rollouts-controller-lock"

func lease(namespace, name string, seconds int32) *coordinationv1.Lease {
	return &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: new("original"), LeaseDurationSeconds: &seconds, RenewTime: &metav1.MicroTime{Time: time.Now()}},
	}
}

// renew acts as an Argo Rollouts whose clock is a day behind, until stop is called.
func renew(t *testing.T, namespace, name string) (stop func()) {
	held := lease(namespace, name, 8)
	testbed.Must(t, client.IgnoreAlreadyExists(bed.Client.Create(t.Context(), held)))
	ctx, cancel := context.WithCancel(t.Context())
	var group sync.WaitGroup
	group.Go(func() {
		for tick := time.Tick(300 * time.Millisecond); ctx.Err() == nil; <-tick {
			patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().AddDate(0, 0, -1).UTC().Format(metav1.RFC3339Micro))
			if err := bed.Client.Patch(ctx, held, client.RawPatch(types.MergePatchType, patch)); err != nil && ctx.Err() == nil {
				t.Error(err)
			}
		}
	})
	stop = func() {
		cancel()
		group.Wait()
	}
	t.Cleanup(stop)
	return stop
}

// awaitHeld waits until the status, the metric and the log all say that a controller waits.
func awaitHeld(t *testing.T, fleet *testbed.Fleet, instanceID, controller, by, reason string) {
	t.Helper()
	testbed.Eventually(t, controller+" to be held", func() error {
		metrics, err := fleet.Metrics(t.Context())
		if err != nil || metrics.Sum("flotilla_controller_held", "controller", controller, "by", by) != 1 {
			return errors.Join(err, errors.New("the metric is not 1"))
		}
		if status := bed.Flotilla(t, "status", "-n", fleet.Namespace, "--instance-id", instanceID); !strings.Contains(status.Stdout, controller+" waits: "+reason) {
			return errors.New(status.String())
		}
		return nil
	})
	if !strings.Contains(fleet.Live()[0].Log(), reason) {
		t.Errorf("the log lacks %q", reason)
	}
}

// expectNoWrites watches for a while, as there is no sign of something not being done.
func expectNoWrites(t *testing.T, fleet *testbed.Fleet, since time.Time, resources ...string) {
	t.Helper()
	time.Sleep(time.Second)
	writes, err := fleet.Writes(since)
	testbed.Must(t, err)
	for _, w := range writes {
		if slices.Contains(resources, w.Resource) {
			t.Errorf("a held controller wrote: %s %s", w.Verb, w.URI)
		}
	}
}

func TestRolloutsWaitForTheOriginalWithTheSameInstanceID(t *testing.T) {
	t.Parallel()
	ns, elsewhere, start := bed.Namespace(t), bed.Namespace(t), time.Now()
	mine := rollouts.LabelInstanceID + ": guarded"
	renew(t, elsewhere, lock+"-guarded-not")
	stop := renew(t, elsewhere, lock+"-guarded")
	bed.Apply(t, ns, rollout("web", "web:1", mine, ""))
	fleet := startFleet(t, ns, "--instance-id=guarded", "--controllers=rollout")
	awaitHeld(t, fleet, "guarded", "rollout", "argo-rollouts", "Argo Rollouts is running (the Lease "+elsewhere+"/"+lock+"-guarded ")
	expectNoWrites(t, fleet, start, "rollouts", "replicasets", "events")

	stop()
	awaitPhase(t, ns, "web", rollouts.RolloutPhaseHealthy)

	renew(t, elsewhere, lock+"-guarded")
	awaitHeld(t, fleet, "guarded", "rollout", "argo-rollouts", "Argo Rollouts is running")
	start = time.Now()
	bed.Apply(t, ns, rollout("web", "web:2", mine, ""))
	expectNoWrites(t, fleet, start, "rollouts", "replicasets")
}

func TestOtherControllersGoOn(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	renew(t, ns, lock)
	fleet := startFleet(t, ns, "--watch-namespaces", ns, "--controllers=rollout,deploymentconfig")
	bed.Apply(t, ns, `
apiVersion: apps.openshift.io/v1
kind: DeploymentConfig
metadata: {name: web}
spec: {replicas: 1, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}`)
	awaitHeld(t, fleet, "", "rollout", "argo-rollouts", "Argo Rollouts is running")
	testbed.Eventually(t, "a deployment", func() error {
		return bed.Client.Get(t.Context(), client.ObjectKey{Namespace: ns, Name: "web-1"}, &corev1.ReplicationController{})
	})
}

// The Lease lasts for ten minutes, so a fleet that waited for it to run out would fail.
func TestALeaseLeftLongAgoDelaysNothing(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	left := lease(ns, lock, 600)
	testbed.Must(t, bed.Client.Create(t.Context(), left))
	// The server ignores a change of the time alone.
	left.ManagedFields[0].Manager, left.ManagedFields[0].Time.Time = "original", time.Now().Add(-time.Hour)
	testbed.Must(t, bed.Client.Update(t.Context(), left))
	bed.Apply(t, ns, rollout("web", "web:1", "", ""))
	startFleet(t, ns, "--watch-namespaces", ns, "--controllers=rollout")
	awaitPhase(t, ns, "web", rollouts.RolloutPhaseHealthy)
}

func TestAnOriginalThatIsOnlyRestartingIsNotGone(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	bed.Apply(t, ns, `{apiVersion: apps/v1, kind: Deployment, metadata: {name: argo-rollouts}, spec: {selector: {matchLabels: {a: b}},
  template: {metadata: {labels: {a: b}}, spec: {containers: [{name: argo, image: argo, args: [--instance-id, slow]}]}}}}`)
	left := lease(ns, lock+"-slow", 1)
	left.Spec.HolderIdentity = new("argo-rollouts-6d5f8c7b9d-x2x4q_0b1c")
	testbed.Must(t, bed.Client.Create(t.Context(), left))
	bed.Apply(t, ns, rollout("web", "web:1", rollouts.LabelInstanceID+": slow", ""))
	fleet := startFleet(t, ns, "--watch-namespaces", ns, "--instance-id=slow", "--controllers=rollout")
	awaitHeld(t, fleet, "slow", "rollout", "argo-rollouts", "Argo Rollouts is running (the Deployment "+ns+"/argo-rollouts is restarting it)")
	bed.Kubectl(t, "scale", "-n", ns, "deployment/argo-rollouts", "--replicas=0").OK(t)
	awaitPhase(t, ns, "web", rollouts.RolloutPhaseHealthy)
}

func TestTheGuardCanBeTurnedOff(t *testing.T) {
	t.Parallel()
	ns := bed.Namespace(t)
	renew(t, ns, lock)
	bed.Apply(t, ns, rollout("web", "web:1", "", ""))
	startFleet(t, ns, "--watch-namespaces", ns, "--controllers=rollout", "--guard-argo-rollouts=false")
	awaitPhase(t, ns, "web", rollouts.RolloutPhaseHealthy)
}

// The replica has the rights of a namespaced install of the chart, at first without those of the guard.
func TestAGuardThatMayNotLookSaysWhatToGrant(t *testing.T) {
	t.Parallel()
	testbed.Need(t, "helm")
	home, ns := bed.Namespace(t), bed.Namespace(t)
	install := func(template string) {
		text := bed.Helm(t, "template", "flotilla", "../../charts/flotilla", "-n", home, "-s", "templates/"+template,
			"--set", "crds.install=false,instanceID=blind,watchNamespaces={"+ns+"}").OK(t)
		bed.Apply(t, home, regexp.MustCompile(`kind: ServiceAccount\n.*\n.*`).ReplaceAllString(text, "{kind: Group, name: blind}"))
	}
	install("rbac.yaml")
	bed.Apply(t, ns, rollout("web", "web:1", rollouts.LabelInstanceID+": blind", ""))
	opts := fleetOptions(home, "--instance-id=blind", "--watch-namespaces", ns, "--controllers=rollout")
	opts.Groups = []string{"blind"}
	fleet := bed.NewFleet(t, opts)
	awaitHeld(t, fleet, "blind", "rollout", "argo-rollouts",
		"cannot tell whether Argo Rollouts is running: grant the fleet's user list and watch on the Lease "+lock+"-blind in namespace "+ns)
	expectNoWrites(t, fleet, time.Time{}, "rollouts", "replicasets")

	install("rbac-guards.yaml")
	awaitPhase(t, ns, "web", rollouts.RolloutPhaseHealthy)
	if log := fleet.Live()[0].Log(); !strings.Contains(log, "may not look for Argo Rollouts outside its own namespaces") {
		t.Errorf("the log does not say where the guard is blind:\n%s", log)
	}
}
