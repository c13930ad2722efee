package shard_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
)

func grant(t *testing.T, namespace, group string) {
	bed.Apply(t, namespace, `{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: fleet},
  roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: `+group+`}]}`)
}

func (f *fleet) waitUnserved(want ...string) {
	f.t.Helper()
	testbed.Eventually(f.t, "the unserved namespaces to be named", func() error {
		return testbed.Compare("the list", fmt.Sprint(f.status().UnservedNamespaces), fmt.Sprint(slices.Sorted(slices.Values(want))))
	})
}

func TestALostNamespaceHoldsUpNoOtherAndIsServedWhenItReturns(t *testing.T) {
	f := newFleet(t, makeParts)
	forbidden := &fleet{t: t, namespace: bed.Namespace(t)}
	f.neighbours, f.group = []string{forbidden.namespace, "missing"}, f.namespace
	grant(t, f.namespace, f.group)
	testbed.Eventually(t, "the rights to hold", func() error {
		_, err := coordinationclient.NewForConfigOrDie(bed.ConfigFor(t, "probe", f.group)).Leases(f.namespace).List(t.Context(), metav1.ListOptions{})
		return err
	})
	forbidden.create("w", 1)
	f.grow(2)
	f.waitDone(f.createMany(6, 1)...)
	f.waitUnserved(forbidden.namespace, "missing")

	grant(t, forbidden.namespace, f.group)
	forbidden.waitDone("w")
	f.waitUnserved("missing")
}

func TestManyNamespacesShareAWatchWhereRightsAllow(t *testing.T) {
	f := newFleet(t, makeParts)
	stranger := &fleet{t: t, namespace: bed.Namespace(t)}
	for i := range 200 {
		f.neighbours = append(f.neighbours, fmt.Sprint(f.namespace, "-", i))
	}
	stranger.create("w", 1)
	r := f.grow(1)[0]
	f.waitDone(f.create("mine", 1).Name)
	testbed.Must(t, testbed.Compare("the stranger's reconciles", r.reconciled.of("w"), 0))
	if watches := r.metric(t, "flotilla_api_requests_total", "verb", "WATCH"); watches > 20 {
		t.Errorf("it has opened %v watches", watches)
	}
}

func TestASecondFleetOverTheSameObjectsWaits(t *testing.T) {
	first := newFleet(t, makeParts)
	older := first.grow(1)[0]
	second := &fleet{t: t, namespace: bed.Namespace(t), neighbours: []string{first.namespace}, reconcile: makeParts, prepare: first.prepare}
	younger := second.grow(1)[0]
	testbed.Eventually(t, "the second fleet to say why it waits", func() error {
		reason := second.status().Members[0].Held["widget"]
		return testbed.Compare(reason, strings.Contains(reason, "an older fleet in namespace "+first.namespace), true)
	})
	first.waitDone(first.create("w", 2).Name)
	testbed.Must(t, testbed.Compare("the second fleet's reconciles", younger.reconciled.of("w"), 0))

	older.stop()
	testbed.Must(t, bed.Client.DeleteAllOf(t.Context(), &coordinationv1.Lease{}, client.InNamespace(first.namespace)))
	first.waitDone(first.create("later", 1).Name)
}
