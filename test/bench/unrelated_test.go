package bench

import (
	"flag"
	"fmt"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
	"github.com/flotilla-dev/flotilla/test/testbed/canaries"
)

var unrelatedCounts = flag.String("unrelated", "0,50000", "unrelated objects of each run of BenchmarkUnrelated")

// BenchmarkUnrelated releases ten Rollouts with two Services each, among ReplicaSets, Services and Secrets that
// have nothing to do with them.
func BenchmarkUnrelated(b *testing.B) {
	for _, size := range numbersIn(b, *unrelatedCounts) {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			beside(b, argoRollouts, argorollouts.Binary(), func(b *testing.B, start contender) {
				bed := newCluster(b)
				restoreUnrelated(b, bed, size/3)
				s := start(b, bed)
				m := newMeter(b, "unrelated", size, s, bed)
				used, _ := combine(sample(m.b, s.processes, func() { releaseWithServices(b, bed) }))
				m.reportMemory(used)
				if s.fleet != nil {
					m.report("Heap, MiB", liveHeaps(b, s.fleet)[0])
				}
			})
		})
	}
}

func releaseWithServices(b *testing.B, bed *testbed.Bed) {
	load := canaries.New(b, bed, "default")
	for i := range 10 {
		ro := canaries.Rollout("default", fmt.Sprint("web", i))
		canary := ro.Spec.Strategy.Canary
		canary.StableService, canary.CanaryService = ro.Name, ro.Name+"-canary"
		for _, name := range []string{canary.StableService, canary.CanaryService} {
			testbed.Must(b, bed.Client.Create(b.Context(), headless(metav1.ObjectMeta{Namespace: ro.Namespace, Name: name, Labels: ro.Spec.Template.Labels})))
		}
		testbed.Must(b, bed.Client.Create(b.Context(), ro))
		load.Names = append(load.Names, ro.Name)
	}
	load.WaitHealthy("web:1")
	load.Release("web:2")
	load.WaitHealthy("web:2")
}

func headless(meta metav1.ObjectMeta) *corev1.Service {
	return &corev1.Service{ObjectMeta: meta, Spec: corev1.ServiceSpec{
		ClusterIP: corev1.ClusterIPNone, Selector: meta.Labels, Ports: []corev1.ServicePort{{Port: 80}},
	}}
}

func restoreUnrelated(b *testing.B, bed *testbed.Bed, each int) {
	if each == 0 {
		return
	}
	namespace := bed.Namespace(b)
	var sets, services, secrets []client.Object
	for i := range each {
		like := canaries.Rollout(namespace, fmt.Sprint("other", i)).Spec
		meta := func() metav1.ObjectMeta {
			return metav1.ObjectMeta{Namespace: namespace, Name: fmt.Sprint("other", i), UID: uuid.NewUUID(), Labels: like.Template.Labels}
		}
		sets = append(sets, &appsv1.ReplicaSet{ObjectMeta: meta(), Spec: appsv1.ReplicaSetSpec{Replicas: new(int32(0)), Selector: like.Selector, Template: like.Template}})
		services = append(services, headless(meta()))
		secrets = append(secrets, &corev1.Secret{ObjectMeta: meta(), Data: map[string][]byte{"key": make([]byte, 1024)}})
	}
	restore(b, bed, "replicasets", sets)
	restore(b, bed, "services/specs", services)
	restore(b, bed, "secrets", secrets)
}
