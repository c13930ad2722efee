package move

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/cli/fleet"
	"github.com/flotilla-dev/flotilla/internal/guard"
	"github.com/flotilla-dev/flotilla/shard"
)

// running says which controllers run. Each answer is sought at its first use, and the originals' only once.
type running struct {
	// members are the fleet's live replicas.
	members func() ([]shard.MemberStatus, error)
	// rolloutsLease is empty unless an Argo Rollouts is running.
	rolloutsLease func() (string, error)
	argoCD        func() bool
}

func (m *mover) findControllers(ctx context.Context) error {
	m.running = running{
		members: cached(func() ([]shard.MemberStatus, error) {
			status, err := fleet.Status(ctx, m.cluster, m.instanceID, m.fleetNamespace)
			if !m.adopt && errors.Is(err, fleet.ErrNotFound) {
				err = nil
			}
			return slices.DeleteFunc(status.Members, func(member shard.MemberStatus) bool { return member.Expired }), err
		}),
		rolloutsLease: sync.OnceValues(func() (string, error) { return guard.RunningRollouts(ctx, m.config, m.rolloutsNamespace) }),
		argoCD: sync.OnceValue(func() bool {
			runs, err := guard.ArgoCDRuns(ctx, m.config, m.argoCDNamespace)
			return runs || err != nil // To take it for running costs only time.
		}),
	}
	if !m.adopt {
		return nil
	}
	_, err := m.running.members()
	return err
}

// cached asks again once the answer is a second old, since a fleet may die while we wait for it.
func cached[T any](ask func() (T, error)) func() (T, error) {
	var (
		mu     sync.Mutex
		asked  time.Time
		answer T
		err    error
	)
	return func() (T, error) {
		mu.Lock()
		defer mu.Unlock()
		if time.Since(asked) > time.Second {
			answer, err = ask()
			asked = time.Now()
		}
		return answer, err
	}
}

// whyUnserved says why the fleet would leave an object unattended, or returns "".
func (m *mover) whyUnserved(obj *object) (string, error) {
	members, err := m.running.members()
	if err != nil || len(members) == 0 {
		return "no replica of the fleet is running", err
	}
	controller := map[string]string{
		kindRollout: "rollout", kindExperiment: "experiment", kindRun: "analysis", kindApplication: "application", kindProject: "application",
	}[obj.Kind]
	for _, member := range members {
		switch {
		case !slices.Contains(member.Controllers, controller):
			return fmt.Sprintf("%s does not run the %s controller", member.Name, controller), nil
		case len(member.Namespaces) > 0 && !slices.Contains(member.Namespaces, obj.Namespace):
			return fmt.Sprintf("%s does not watch the namespace %s", member.Name, obj.Namespace), nil
		case member.Held[controller] != "":
			return fmt.Sprintf("the fleet's %s controller waits: %s", controller, member.Held[controller]), nil
		}
	}
	return "", nil
}

// admit says why an object must stay where it is.
func (m *mover) admit(ctx context.Context, obj *object) error {
	if !m.adopt && m.instanceID != m.originalID {
		return m.admitRelease(ctx, obj)
	}
	switch reason, err := m.whyUnserved(obj); {
	case err != nil:
		return err
	case !m.adopt && reason == "":
		return errors.New("the fleet still serves it, and would label it again: stop the fleet first")
	case !m.adopt:
		return nil
	case reason != "":
		return errors.New(reason)
	case obj.DeletionTimestamp != nil:
		return errors.New("it is being deleted")
	}
	whole := &unstructured.Unstructured{}
	whole.SetGroupVersionKind(obj.GroupVersionKind())
	if err := m.client.Get(ctx, client.ObjectKeyFromObject(obj), whole); err != nil {
		return err
	}
	if err := errors.Join(m.refuseALB(whole), m.refuseIfUndone(ctx, obj)); err != nil || m.force {
		return err
	}
	problems, err := m.inspector.Problems(ctx, whole)
	if len(problems) > 0 {
		return fmt.Errorf("the fleet could not serve it: %s", strings.Join(problems, "; "))
	} else if err != nil {
		return fmt.Errorf("it cannot be checked (--force adopts it unchecked): %w", err)
	}
	return nil
}

// refuseALB heeds an Argo Rollouts of any instance id: each resets the weights of every Rollout that is not its own.
func (m *mover) refuseALB(whole *unstructured.Unstructured) error {
	if alb, _, _ := unstructured.NestedFieldNoCopy(whole.Object, "spec", "strategy", "canary", "trafficRouting", "alb"); alb == nil {
		return nil
	}
	switch lease, err := m.running.rolloutsLease(); {
	case err != nil:
		return fmt.Errorf("it routes by ALB, and may move only once Argo Rollouts has stopped; name that one's namespace with --argo-rollouts-lease-namespace: %w", err)
	case lease != "":
		return fmt.Errorf("it routes by ALB, whose weights Argo Rollouts would reset; stop that first (it renews the Lease %s)", lease)
	}
	return nil
}

// refuseIfUndone refuses an Application whose marks would not stay, or already mean something else.
func (m *mover) refuseIfUndone(ctx context.Context, obj *object) error {
	if obj.Kind != kindApplication {
		return nil
	}
	if argocd.Skipped(obj) && !m.isMoving(obj) {
		return fmt.Errorf("someone has suspended it with %s, and the fleet would take it up again; remove the annotation first", applications.AnnotationSkipReconcile)
	}
	set, err := m.generator(ctx, obj)
	if set == nil || err != nil {
		return err
	}
	var params corev1.ConfigMap
	if err := m.client.Get(ctx, client.ObjectKey{Namespace: m.argoCDNamespace, Name: "argocd-cmd-params-cm"}, &params); client.IgnoreNotFound(err) != nil {
		return err
	}
	preserves := func(sort, key string) bool {
		own, _, _ := unstructured.NestedStringSlice(set.Object, "spec", "preservedFields", sort)
		return slices.Contains(own, key) || slices.Contains(argocd.Split(params.Data["applicationsetcontroller.global.preserved."+sort]), key)
	}
	if !preserves("labels", applications.LabelInstanceID) || !preserves("annotations", applications.AnnotationSkipReconcile) {
		return fmt.Errorf("the ApplicationSet %s would undo the move; add to its spec: preservedFields: {labels: [%s, %s], annotations: [%s]}",
			set.GetName(), applications.LabelInstanceID, shard.SlotLabel, applications.AnnotationSkipReconcile)
	}
	return nil
}

func (m *mover) admitRelease(ctx context.Context, obj *object) error {
	set, err := m.generator(ctx, obj)
	if set == nil || err != nil {
		return nil //nolint:nilerr // The way back must stay open to someone who may not read ApplicationSets.
	}
	if id, _, _ := unstructured.NestedString(set.Object, "spec", "template", "metadata", "labels", applications.LabelInstanceID); id != "" {
		return fmt.Errorf("the ApplicationSet %s gives it to the fleet; take %s and %s out of its template, and release it again",
			set.GetName(), applications.LabelInstanceID, applications.AnnotationSkipReconcile)
	}
	return nil
}

// generator returns the ApplicationSet that controls an object, or nil.
func (m *mover) generator(ctx context.Context, obj *object) (*unstructured.Unstructured, error) {
	owner := metav1.GetControllerOf(obj)
	if owner == nil || owner.Kind != "ApplicationSet" {
		return nil, nil
	}
	set := &unstructured.Unstructured{}
	set.SetGroupVersionKind(argo(owner.Kind))
	if err := m.client.Get(ctx, client.ObjectKey{Namespace: obj.Namespace, Name: owner.Name}, set); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return set, nil
}
