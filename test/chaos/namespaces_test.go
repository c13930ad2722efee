package chaos

import (
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	rolloutv1 "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/shard"
	"github.com/flotilla-dev/flotilla/test/testbed"
)

// spareNamespace is watched, and has one probe of its own name.
const spareNamespace = "spare"

// loseNamespace takes a watched namespace away, with the fleet's rights in it. The others must be served, also
// in slots that have to be listed anew. It then comes back, and must be served too.
func (s *strike) loseNamespace() {
	spare := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: spareNamespace}}
	testbed.Must(s, s.bed.Client.Delete(s.Context(), spare))
	// No controller runs that would empty it.
	for _, kind := range []client.Object{&rbacv1.RoleBinding{}, &rbacv1.Role{}, &rolloutv1.Rollout{}, &appsv1.ReplicaSet{}} {
		testbed.Must(s, s.bed.Client.DeleteAllOf(s.Context(), kind, client.InNamespace(spareNamespace)))
	}
	testbed.Must(s, s.bed.Client.Get(s.Context(), client.ObjectKeyFromObject(spare), spare))
	spare.Spec.Finalizers = nil
	testbed.Must(s, s.bed.Client.SubResource("finalize").Update(s.Context(), spare))

	s.setDrained(s.victim.Name)
	s.recovered(func(status shard.Status) bool { return !slices.Contains(names(holders(status)), s.victim.Name) })
	s.setDrained()

	testbed.Eventually(s, "the namespace to be made again", func() error {
		return s.bed.Client.Create(s.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: spareNamespace}})
	})
	testbed.Eventually(s, "a probe in it", func() error {
		return s.bed.ApplyYAML(s.Context(), spareNamespace, fmt.Sprintf(probeManifest, spareNamespace))
	})
	s.grantRights()
	probe := &rolloutv1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: spareNamespace, Name: spareNamespace}}
	testbed.Must(s, until(s.Context(), s.world, probe, "the namespace to be served again", func() bool { return observed(probe) }))
}
