package reconcile

import (
	"context"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// synctest fails the test if a task is left running.
func TestBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		root := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "1"}}
		woken := make(chan client.ObjectKey, 10)
		b := &Background[string, int]{Wake: func(key client.ObjectKey) { woken <- key }}
		endless := func(ctx context.Context) int { <-ctx.Done(); return 0 }
		expect := func(what string, root client.Object, finished, running, wakes int) {
			t.Helper()
			synctest.Wait()
			if f, r := b.Observe(root); len(f) != finished || len(r) != running || len(woken) != wakes {
				t.Errorf("%s: %v have finished, %v run, and there were %d wakes", what, f, r, len(woken))
			}
		}

		b.Start(root, "quick", func(context.Context) int { return 7 })
		b.Start(root, "slow", endless)
		expect("started", root, 1, 1, 1)
		expect("a later root of that name", &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "web", UID: "2"}}, 0, 0, 1)
		b.Keep(root, func(id string) bool { return id == "quick" })
		expect("one dropped", root, 1, 0, 2)
		b.Forget(client.ObjectKeyFromObject(root))
		expect("forgotten", root, 0, 0, 2)

		b.Start(root, "slow", endless)
		ctx, stop := context.WithCancel(t.Context())
		stop()
		b.Run(ctx)
		b.Start(root, "late", endless)
		expect("stopped", root, 0, 0, 3)
	})
}
