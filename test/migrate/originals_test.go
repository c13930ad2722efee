package migrate

import (
	"errors"
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"

	applications "github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	rollouts "github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/test/testbed"
	"github.com/flotilla-dev/flotilla/test/testbed/argocd"
	"github.com/flotilla-dev/flotilla/test/testbed/argorollouts"
	"github.com/flotilla-dev/flotilla/test/testbed/gittest"
)

var size = flag.Int("size", 0, "Rollouts, each with an Application, that move beside the originals, such as 50")

const (
	shop      = "shop"
	control   = "argocd"
	phaseTime = 5 * time.Minute
	// commandsAtOnce leaves a small machine's API server time to answer.
	commandsAtOnce = 64
)

// An estate is what a team runs on the real Argo Rollouts and Argo CD. Each of its names is that of an Application and of
// the Rollout that it deploys. A fifth of the Applications are children of "parent", and a fifth an ApplicationSet's.
type estate struct {
	*testbed.Bed
	t     *testing.T
	repo  *gittest.Repo
	argo  *argocd.Installation
	names []string

	mu sync.Mutex
	// created counts pods by ReplicaSet, and hooks by Application and version.
	pods, hooks map[string]int
}

func TestEverythingMovesBesideTheOriginalsAndBack(t *testing.T) {
	if *size == 0 {
		t.Skip("it takes minutes: ask for it with -size")
	}
	argorollouts.Need(t)
	argocd.Need(t)
	e := newEstate(t)
	e.awaitReleased(1)
	if r := e.Flotilla(t, "check", "--compare"); r.Code != 0 || !strings.Contains(r.Stdout, fmt.Sprint("Applications compared: ", *size+1)) {
		t.Errorf("the check: %s", r)
	}
	plain := e.NewFleet(t, fleetOptions("plain", "--controllers=rollout,analysis,experiment,application"))
	fleet := e.NewFleet(t, testbed.FleetOptions{Namespace: "new", Replicas: 2, Args: []string{"--instance-id=new"}})

	e.push(2)
	e.moveEach("adopt", 2)
	e.awaitReleased(2)
	e.push(3)
	e.moveEach("release", 3)
	e.awaitReleased(3)

	e.expectTurns(fleet)
	e.expectNothingTwice()
	expectNoMarks(t, e.Bed, "rollouts,experiments,analysisruns,replicasets,jobs,applications", "-A")
	// All the while, a fleet with no instance id has stood by.
	e.Flotilla(t, "status", "-n", "plain").Expect(t, 0, "rollout waits: Argo Rollouts is running", "application waits: Argo CD's application controller is running")
	writes, err := plain.Writes(time.Time{})
	if err != nil || len(writes) > 0 {
		t.Errorf("the guarded fleet wrote: %v %v", writes, err)
	}
}

func newEstate(t *testing.T) *estate {
	b := testbed.New(t, testbed.Options{Level: testbed.SimulatedNodes, Audit: true, Schemes: schemes, Manifests: []string{argocd.ApplicationSetCRD}})
	e := &estate{Bed: b, t: t, repo: gittest.New(t), argo: argocd.New(t, b.Cluster, control), pods: map[string]int{}, hooks: map[string]int{}}
	e.Apply(t, shop, "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}\n"+healthyTemplate(t, "5s"))
	// Argo CD's controller is a process here. This stands for its pod.
	e.Apply(t, control, `{apiVersion: v1, kind: Pod, metadata: {name: argocd-application-controller-0, labels: {app.kubernetes.io/name: argocd-application-controller}},
  spec: {containers: [{name: argo, image: argo}]}}`)
	e.countCreations()

	var children, plain, elements string
	for i := range *size {
		name := fmt.Sprintf("web%02d", i)
		e.names = append(e.names, name)
		switch i % 5 {
		case 0:
			children += e.application(name)
		case 1:
			elements += "{name: " + name + "},"
		default:
			plain += e.application(name)
		}
	}
	e.repo.Commit(map[string]string{"parent/children.yaml": children})
	e.commit(1)
	e.Apply(t, control, plain+e.application("parent")+fmt.Sprintf(`---
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set}
spec:
  preservedFields: {labels: [%s, flotilla.dev/slot], annotations: [%s]}
  generators: [{list: {elements: [%s]}}]
  template: {metadata: {name: "{{name}}"}, spec: %s}
`, applications.LabelInstanceID, applications.AnnotationSkipReconcile, elements, e.spec("{{name}}")))

	// It exits when it cannot renew its Lease, and this load can starve a small machine for that long.
	argorollouts.Start(t, b.Cluster, argorollouts.Options{Args: []string{"--leader-election-lease-duration=3m", "--leader-election-renew-deadline=2m"}})
	e.argo.Env = []string{"ARGOCD_K8S_CLIENT_QPS=1000", "ARGOCD_K8S_CLIENT_BURST=1000"}
	e.argo.Start(t, argocd.Controller)
	e.argo.Start(t, argocd.ApplicationSets)
	return e
}

func (e *estate) spec(path string) string {
	return fmt.Sprintf(`{project: default, source: {repoURL: %q, path: %q}, destination: {server: %q, namespace: shop},
    syncPolicy: {automated: {prune: true, selfHeal: true}}}`, e.repo.URL, path, applications.InClusterServer)
}

func (e *estate) application(name string) string {
	return fmt.Sprintf("---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: %s, namespace: argocd}\nspec: %s\n", name, e.spec(name))
}

// commit gives each Rollout a version. Its release keeps its controller busy with short steps and an analysis, for some
// with an Experiment too, and then waits to be promoted.
func (e *estate) commit(version int) {
	files := map[string]string{}
	for i, name := range e.names {
		steps := strings.Repeat("{pause: {duration: 2s}}, ", 8)
		if i%5 == 2 {
			steps = "{experiment: {duration: 20s, templates: [{name: trial, specRef: canary}], analyses: [{name: well, templateName: well}]}}, "
		}
		files[name+"/all.yaml"] = rollout(name, fmt.Sprint("web:", version), "team: shop", "analysis: {templates: [{templateName: well}]}, steps: [{setWeight: 50}, "+steps+"{pause: {}}]") +
			fmt.Sprintf(`---
apiVersion: batch/v1
kind: Job
metadata: {generateName: %[1]s-hook-, labels: {hook: %[1]s-%[2]d}, annotations: {argocd.argoproj.io/hook: PreSync}}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: hook, image: "hook:succeed-1s"}]}}}
`, name, version)
	}
	e.repo.Commit(files)
}

// push does what a Git host's webhook would.
func (e *estate) push(version int) {
	e.commit(version)
	for _, name := range e.names {
		e.Patch(e.t, &applications.Application{ObjectMeta: metav1.ObjectMeta{Namespace: control, Name: name}}, `{"metadata":{"annotations":{"`+applications.AnnotationRefresh+`":"normal"}}}`)
	}
}

func releasing(ro *rollouts.Rollout, version int) bool {
	return ro.Spec.Template.Spec.Containers[0].Image == fmt.Sprint("web:", version) && ro.Status.StableRS != ro.Status.CurrentPodHash
}

// moveEach runs a command for each object: an Application's as its sync begins, and a Rollout's as its release does.
// The parent changes sides apart from its children, so that each side serves some children of the other's Application.
func (e *estate) moveEach(verb string, version int) {
	start, ctx := time.Now(), e.t.Context()
	binary, err := testbed.Flotilla(ctx)
	testbed.Must(e.t, err)
	move := func(args ...string) error {
		result, err := testbed.Capture(e.Command(ctx, binary, append([]string{verb, "--instance-id=new"}, args...)...))
		if err == nil && result.Code != 0 {
			err = fmt.Errorf("%s %v: %s", verb, args, result)
		}
		return err
	}
	var group errgroup.Group
	group.SetLimit(commandsAtOnce)
	group.Go(func() error { return move("application", "parent") })
	begun := map[string]bool{}
	testbed.Within(e.t, phaseTime, "the releases to begin", func() error {
		var ros rollouts.RolloutList
		var apps applications.ApplicationList
		testbed.Must(e.t, errors.Join(e.Client.List(ctx, &ros), e.Client.List(ctx, &apps)))
		begin := func(args ...string) {
			if key := args[0] + args[1]; !begun[key] {
				begun[key] = true
				group.Go(func() error { return move(args...) })
			}
		}
		for _, app := range apps.Items {
			if app.Name != "parent" && (app.Operation != nil || len(app.Status.History) == version) {
				begin("application", app.Name)
			}
		}
		for i, ro := range ros.Items {
			if releasing(&ros.Items[i], version) && *ro.Status.CurrentStepIndex > 0 {
				begin("rollout", ro.Name, "-n", shop)
			}
		}
		if len(begun) < 2**size {
			return fmt.Errorf("%d moves have begun", len(begun))
		}
		return nil
	})
	testbed.Must(e.t, group.Wait())
	e.t.Logf("%s: %d Rollouts and %d Applications in %s", verb, *size, *size+1, time.Since(start).Round(time.Second))
}

// awaitReleased promotes each release once it has come to its last step.
func (e *estate) awaitReleased(version int) {
	ctx := e.t.Context()
	testbed.Within(e.t, phaseTime, fmt.Sprint("version ", version), func() (err error) {
		var ros rollouts.RolloutList
		var apps applications.ApplicationList
		testbed.Must(e.t, errors.Join(e.Client.List(ctx, &ros), e.Client.List(ctx, &apps)))
		if len(ros.Items) != *size || len(apps.Items) != *size+1 {
			return fmt.Errorf("%d Rollouts and %d Applications", len(ros.Items), len(apps.Items))
		}
		for i, ro := range ros.Items {
			if releasing(&ros.Items[i], version) && len(ro.Status.PauseConditions) > 0 && int(*ro.Status.CurrentStepIndex) == len(ro.Spec.Strategy.Canary.Steps)-1 {
				e.PatchStatus(e.t, &rollouts.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: shop, Name: ro.Name}}, `{"status":{"pauseConditions":null}}`)
			}
			if ro.Status.Phase != rollouts.RolloutPhaseHealthy || ro.Annotations[rollouts.AnnotationRevision] != fmt.Sprint(version) {
				err = fmt.Errorf("the Rollout %s is %s at revision %s: %s", ro.Name, ro.Status.Phase, ro.Annotations[rollouts.AnnotationRevision], ro.Status.Message)
			}
		}
		for _, app := range apps.Items {
			if s := app.Status; err == nil && (s.Sync.Status != applications.Synced || s.Health.Status != applications.HealthHealthy ||
				app.Operation != nil || app.Annotations[applications.AnnotationRefresh] != "") {
				err = fmt.Errorf("the Application %s is %s and %s: %v", app.Name, s.Sync.Status, s.Health.Status, s.Conditions)
			}
		}
		return err
	})
}

func (e *estate) countCreations() {
	api, err := kubernetes.NewForConfig(e.Config)
	testbed.Must(e.t, err)
	handler := cache.ResourceEventHandlerFuncs{AddFunc: func(obj any) {
		e.mu.Lock()
		defer e.mu.Unlock()
		if job, ok := obj.(*batchv1.Job); ok {
			e.hooks[job.Labels["hook"]]++
		} else if owner := obj.(*corev1.Pod).OwnerReferences[0]; owner.Kind == "ReplicaSet" {
			e.pods[owner.Name]++
		}
	}}
	follow := func(group cache.Getter, resource string, kind runtime.Object) {
		_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
			ListerWatcher: cache.NewListWatchFromClient(group, resource, shop, fields.Everything()), ObjectType: kind, Handler: handler,
		})
		go informer.RunWithContext(e.t.Context())
	}
	follow(api.CoreV1().RESTClient(), "pods", &corev1.Pod{})
	follow(api.BatchV1().RESTClient(), "jobs", &batchv1.Job{})
}

// expectNothingTwice wants, of three versions, each hook once, each pod once, and each release's analyses once.
func (e *estate) expectNothingTwice() {
	e.mu.Lock()
	defer e.mu.Unlock()
	trials := (*size + 2) / 5 * 2
	for set, count := range e.pods {
		if want := map[bool]int{true: 1, false: 2}[strings.HasSuffix(set, "-trial")]; count != want {
			e.t.Errorf("the ReplicaSet %s has had %d pods", set, count)
		}
	}
	for hook, count := range e.hooks {
		if count != 1 {
			e.t.Errorf("the hook %s ran %d times", hook, count)
		}
	}
	runs, err := e.Audit(func(r testbed.Request) bool { return r.Wrote() && r.Verb == "create" && r.Resource == "analysisruns" })
	testbed.Must(e.t, err)
	if got, want := []int{len(e.hooks), len(e.pods), len(runs)}, []int{3 * *size, 3**size + trials, 2**size + trials}; !slices.Equal(got, want) {
		e.t.Errorf("hooks, ReplicaSets and analyses: got %v, want %v", got, want)
	}
	e.t.Logf("%d hooks, %d ReplicaSets, %d analyses", len(e.hooks), len(e.pods), len(runs))
}

var rootName = regexp.MustCompile(`^(web\d+|parent)`)

// rootOf names the Rollout or Application on whose behalf a controller writes, or returns "".
func rootOf(r testbed.Request) string {
	// On both sides, only an Application's writes to what it deploys name a field manager.
	deployed := strings.Contains(r.URI, "fieldManager=")
	switch name := rootName.FindString(r.Name); {
	case name == "":
	case r.Resource == "applications" && deployed:
		return "Application parent"
	case r.Resource == "applications", r.Resource == "jobs", r.Resource == "rollouts" && deployed:
		return "Application " + name
	case slices.Contains([]string{"rollouts", "replicasets", "analysisruns", "experiments"}, r.Resource):
		return "Rollout " + name
	}
	return ""
}

// expectTurns wants each root's writes to come from the original, then from the fleet, and then from the original again.
func (e *estate) expectTurns(fleet *testbed.Fleet) {
	originals := []string{argorollouts.User, e.argo.User(argocd.Controller)}
	writes, err := e.Audit(func(r testbed.Request) bool {
		return r.Wrote() && rootOf(r) != "" && (slices.Contains(originals, r.User) || fleet.Replica(r.User) != nil)
	})
	testbed.Must(e.t, err)
	slices.SortStableFunc(writes, func(a, b testbed.Request) int { return a.Received.Compare(b.Received) })
	last, turns, gap := map[string]testbed.Request{}, map[string][]string{}, time.Hour
	for _, w := range writes {
		root := rootOf(w)
		if before, ok := last[root]; ok && slices.Contains(originals, before.User) != slices.Contains(originals, w.User) {
			turns[root] = append(turns[root], fmt.Sprintf("%s %s %s %s, then %s %s %s %s", before.Received.Format(time.StampMilli), before.User, before.Verb, before.URI,
				w.Received.Format(time.StampMilli), w.User, w.Verb, w.URI))
			gap = min(gap, w.Received.Sub(before.Answered))
		}
		last[root] = w
	}
	for root, changes := range turns {
		if len(changes) != 2 {
			e.t.Errorf("%s changed hands %d times:\n%s", root, len(changes), strings.Join(changes, "\n"))
		}
	}
	if len(turns) != 2**size+1 || gap <= 0 {
		e.t.Errorf("%d objects changed hands, with as little as %s between the two sides", len(turns), gap)
	}
	e.t.Logf("%d writes; the two sides' writes for one object are at least %s apart", len(writes), gap.Round(time.Millisecond))
}
