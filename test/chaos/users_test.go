package chaos

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appv1 "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	rolloutv1 "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

var breather = flag.Duration("rest", time.Second, "the mean time between one user's releases")

// patience is how long a user waits for anything, whatever the faults.
const patience = 3 * time.Minute

// A user releases one root, time after time, and waits for each outcome.
type user struct {
	*world
	name    string
	release func(u *user, ctx context.Context, release string) error
	repo    *gittest.Repo
	// releases counts those that came to their end.
	releases int
}

func (w *world) newUsers() (users []*user) {
	for i := range 2 {
		repo := gittest.New(w)
		repo.Commit(map[string]string{"all.yaml": fmt.Sprintf(applicationFile, fmt.Sprint("app", i), "release-0")})
		app := &user{world: w, name: fmt.Sprint("app", i), release: (*user).sync, repo: repo}
		w.bed.Apply(w, namespace, fmt.Sprintf(applicationManifest, app.name, repo.URL))
		users = append(users, app,
			w.newUser(fmt.Sprint("canary", i), canaryManifest, (*user).rollOut),
			w.newUser(fmt.Sprint("config", i), configManifest, (*user).tag),
			w.newUser(fmt.Sprint("composition", i), compositionManifest, (*user).compose))
	}
	return append(users, w.newUser("bluegreen0", blueGreenManifest, (*user).rollOut))
}

func (w *world) newUser(name, manifest string, release func(*user, context.Context, string) error) *user {
	w.bed.Apply(w, namespace, fmt.Sprintf(manifest, name))
	return &user{world: w, name: name, release: release}
}

// keepBusy has the users work until stop is called, which waits for the releases under way. Each makes one at least.
func (w *world) keepBusy(users []*user) (stop func()) {
	var node, people sync.WaitGroup
	ctx, halt := context.WithCancel(w.Context())
	node.Go(func() { every(ctx, 300*time.Millisecond, w.finishPods) })
	node.Go(func() { every(ctx, 3*time.Second, w.collectGarbage) })
	working, dismiss := context.WithCancel(ctx)
	for _, u := range users {
		people.Go(func() {
			for more := true; more; more = pause(working, rand.N(2**breather)) {
				if err := u.release(u, ctx, fmt.Sprint("release-", u.releases+1)); err != nil {
					if ctx.Err() == nil {
						w.Errorf("%s does not converge: release-%d: %v", u.name, u.releases+1, err)
					}
					return
				}
				u.releases++
			}
		})
	}
	w.Cleanup(people.Wait)
	w.Cleanup(node.Wait)
	return func() {
		dismiss()
		people.Wait()
		halt()
	}
}

func meta(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: namespace, Name: name} }

// until reads an object until it is as wanted.
func until[T any, P interface {
	*T
	client.Object
}](ctx context.Context, w *world, object P, what string, wanted func() bool) error {
	key := client.ObjectKeyFromObject(object)
	for start := time.Now(); ; {
		var fresh T
		err := w.bed.Client.Get(ctx, key, P(&fresh))
		if err == nil {
			if *object = fresh; wanted() {
				return nil
			}
		}
		if time.Since(start) > patience || !pause(ctx, min(25*time.Millisecond+time.Since(start)/8, time.Second)) {
			object.SetManagedFields(nil)
			seen, _ := json.Marshal(object)
			return errors.Join(fmt.Errorf("gave up waiting for %s: %s", what, seen), err)
		}
	}
}

func observed(ro *rolloutv1.Rollout) bool {
	return ro.Status.ObservedGeneration == strconv.FormatInt(ro.Generation, 10)
}

// rollOut aborts every third release, at some moment before its promotion. Commands carry no
// precondition and are sent once, as by Argo Rollouts' kubectl plugin.
func (u *user) rollOut(ctx context.Context, release string) error {
	ro := &rolloutv1.Rollout{ObjectMeta: meta(u.name)}
	if err := until(ctx, u.world, ro, "a stable revision", func() bool { return ro.Status.StableRS != "" }); err != nil {
		return err
	}
	stable := ro.Status.StableRS
	if err := u.patch(ctx, ro, `spec: {template: {spec: {containers: [{name: web, image: "web:%s"}]}}}`, release); err != nil {
		return err
	}
	if u.releases%3 == 1 {
		return u.abort(ctx, ro, stable)
	}
	if err := until(ctx, u.world, ro, "the pause", func() bool { return observed(ro) && len(ro.Status.PauseConditions) > 0 }); err != nil {
		return err
	}
	if err := u.patch(ctx, ro, "status: {pauseConditions: null}"); err != nil {
		return err
	}
	return until(ctx, u.world, ro, "the promotion", func() bool {
		return ro.Status.Phase == rolloutv1.RolloutPhaseHealthy && ro.Status.StableRS != stable && ro.Status.AvailableReplicas == *ro.Spec.Replicas
	})
}

func (u *user) abort(ctx context.Context, ro *rolloutv1.Rollout, stable string) error {
	if err := until(ctx, u.world, ro, "the start", func() bool { return observed(ro) }); err != nil {
		return err
	}
	pause(ctx, rand.N(time.Second))
	if err := u.patch(ctx, ro, "status: {abort: true}"); err != nil {
		return err
	}
	return until(ctx, u.world, ro, "the abort", func() bool {
		status := ro.Status
		return status.Phase == rolloutv1.RolloutPhaseDegraded && status.StableRS == stable && status.UpdatedReplicas == 0 && status.AvailableReplicas == *ro.Spec.Replicas
	})
}

// tag moves a tag, which starts exactly one version of a DeploymentConfig in another slot.
func (u *user) tag(ctx context.Context, release string) error {
	err := u.patch(ctx, &isv1.ImageStream{ObjectMeta: meta(u.name + "s")},
		`spec: {tags: [{name: live, reference: true, from: {kind: DockerImage, name: "web:%s"}}]}`, release)
	if err != nil {
		return err
	}
	rc := &corev1.ReplicationController{ObjectMeta: meta(deployconfig.VersionName(u.name, int64(u.releases+1)))}
	if err := until(ctx, u.world, rc, "the version's end", func() bool { return deployconfig.Ended(rc) }); err != nil {
		return err
	}
	if image := rc.Spec.Template.Spec.Containers[0].Image; deployconfig.Phase(rc) != "Complete" || !strings.HasSuffix(image, release) {
		return fmt.Errorf("%s of %s ended as %s: %s", rc.Name, image, deployconfig.Phase(rc), rc.Annotations["openshift.io/deployment.status-reason"])
	}
	dc := &dcv1.DeploymentConfig{ObjectMeta: meta(u.name)}
	return until(ctx, u.world, dc, "the status", func() bool {
		return dc.Status.LatestVersion == deployconfig.Version(rc) && dc.Status.Replicas == dc.Spec.Replicas && dc.Status.UpdatedReplicas == dc.Spec.Replicas
	})
}

func (u *user) compose(ctx context.Context, release string) error {
	comp := &enov1.Composition{ObjectMeta: meta(u.name)}
	if err := u.patch(ctx, comp, "spec: {synthesisEnv: [{name: RELEASE, value: %s}]}", release); err != nil {
		return err
	}
	err := until(ctx, u.world, comp, "the synthesis", func() bool {
		current := comp.Status.CurrentSynthesis
		return current != nil && current.ObservedCompositionGeneration == comp.Generation && current.Ready != nil
	})
	if err != nil {
		return err
	}
	return u.delivered(ctx, release)
}

// sync allows retries, as an attempt that cannot reach its cluster ends before it has begun. One that ran the hook again would break a rule.
func (u *user) sync(ctx context.Context, release string) error {
	revision := u.repo.Commit(map[string]string{"all.yaml": fmt.Sprintf(applicationFile, u.name, release)})
	app := &appv1.Application{ObjectMeta: metav1.ObjectMeta{Namespace: argoNamespace, Name: u.name}}
	if err := u.patch(ctx, app, "operation: {info: [{name: release, value: %s}], sync: {revision: %q}, retry: {limit: 20, backoff: {duration: 1s, factor: 1}}}", release, revision); err != nil {
		return err
	}
	err := until(ctx, u.world, app, "the operation's end", func() bool {
		state := app.Status.OperationState
		return app.Operation == nil && state != nil && state.Phase.Completed() && state.Operation.Sync.Revision == revision
	})
	if err != nil {
		return err
	}
	if state := app.Status.OperationState; state.Phase != appv1.OperationSucceeded {
		return fmt.Errorf("the operation ended as %s: %s", state.Phase, state.Message)
	}
	return u.delivered(ctx, release)
}

func (u *user) delivered(ctx context.Context, release string) error {
	output := &corev1.ConfigMap{ObjectMeta: meta(u.name + "-output")}
	return until(ctx, u.world, output, "the output", func() bool { return output.Data["release"] == release })
}
