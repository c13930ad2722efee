package decide

import (
	"errors"
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
)

func TestWhenAnOrphanedServiceIsReleased(t *testing.T) {
	const released = "1 0s  <nil>"
	for name, c := range map[string]struct {
		change func(*Mark)
		want   string
	}{
		"its pods run":           {func(*Mark) {}, "0 10s OrphanedPods <nil>"},
		"they are scaled down":   {func(m *Mark) { *m.ReplicaSets[0].Spec.Replicas = 0 }, released},
		"they are being deleted": {func(m *Mark) { m.ReplicaSets[0].DeletionTimestamp = &metav1.Time{} }, released},
		"they are another's":     {func(m *Mark) { m.ReplicaSets[0].Name = "other-1" }, released},
		"another has taken it":   {func(m *Mark) { m.ReplicaSets, m.Service.Annotations[v1alpha1.AnnotationManagedBy] = nil, "other" }, "0 0s  <nil>"},
		"a read has failed":      {func(m *Mark) { m.ReplicaSets, m.Err = nil, errors.New("refused") }, "0 0s  refused"},
	} {
		m := Mark{
			Object: traffic.Ref{Kind: "Service"}, Gone: true, Holder: &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Name: "web"}},
			Service: &corev1.Service{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{v1alpha1.AnnotationManagedBy: "web"}}},
			ReplicaSets: []appsv1.ReplicaSet{{
				ObjectMeta: metav1.ObjectMeta{Name: "web-1", Labels: map[string]string{v1alpha1.LabelPodTemplateHash: "1"}},
				Spec:       appsv1.ReplicaSetSpec{Replicas: new(int32(1))},
			}},
		}
		c.change(&m)
		p := Orphans([]Mark{m}, time.Time{})
		if got := fmt.Sprintf("%d %s %s %v", len(p.Actions), p.Again, p.Waiting.Reason, p.Err); got != c.want {
			t.Errorf("%s: %s", name, got)
		}
	}
}
