package decide

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

type failer interface {
	Helper()
	Fatalf(string, ...any)
}

// world is a cluster small enough to crash at every write.
type world struct {
	Observed
	now      time.Time
	t        failer
	launches map[string]int // by attempt and name
	tagged   []Tagging
	// writes is how many more writes succeed, or negative for all.
	writes int
	// era ends the UIDs of new versions, to tell them from earlier ones of their names.
	era string
}

const baseSpec = `{replicas: 2, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: "web:1"}]}}}`

// newWorld merges YAML into the base spec.
func newWorld(t failer, spec string) *world {
	w := &world{t: t, launches: map[string]int{}, writes: -1}
	w.now, w.Images = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), map[imagetag.Ref]string{}
	w.Config, w.ImagesLive = &dcv1.DeploymentConfig{}, true
	w.Config.Namespace, w.Config.Name, w.Config.UID, w.Config.ResourceVersion = "shop", "web", "dc", "1"
	w.edit(baseSpec)
	w.edit(spec)
	return w
}

func (w *world) must(data []byte, err error) []byte {
	if w.t.Helper(); err != nil {
		w.t.Fatalf("%v", err)
	}
	return data
}

func (w *world) store(data []byte) {
	w.Config = &dcv1.DeploymentConfig{}
	w.must(nil, json.Unmarshal(data, w.Config))
	w.Config.Generation++
}

func (w *world) edit(spec string) {
	patch := w.must(yaml.YAMLToJSON([]byte("spec: " + spec)))
	w.store(w.must(jsonpatch.MergePatch(w.must(json.Marshal(w.Config)), patch)))
}

func (w *world) setImage(image string) {
	w.edit(fmt.Sprintf("{template: {spec: {containers: [{name: web, image: %q}]}}}", image))
}

func (w *world) tag(tag, image string) {
	w.Images[imagetag.Ref{Stream: types.NamespacedName{Namespace: "shop", Name: "web"}, Tag: tag}] = image
}

func (w *world) request(id string) {
	metav1.SetMetaDataAnnotation(&w.Config.ObjectMeta, dcv1.AnnotationDeploy, id)
}

func (w *world) write() bool {
	if w.writes > 0 {
		w.writes--
		return true
	}
	return w.writes < 0
}

// reconcile does what the controller does with a plan.
func (w *world) reconcile() (p plan.Plan[Status]) {
	w.Retagged = false
	for range 8 {
		next := AwaitsOldPods(w.Versions)
		w.OldPodsGone = next != "" && !slices.ContainsFunc(w.Versions, func(rc *corev1.ReplicationController) bool {
			return rc.Name != next && rc.Status.Replicas > 0
		})
		p = Decide(w.Observed, w.now)
		for _, action := range p.Actions {
			if action.Change == nil {
				continue
			}
			if !w.write() {
				return p
			}
			w.perform(action.Change)
		}
		if p.Status != nil {
			if w.write() {
				w.Config.Status = *p.Status
			}
			return p
		}
	}
	w.t.Fatalf("the plans do not end")
	return p
}

func (w *world) perform(change plan.Change) {
	switch change := change.(type) {
	case SetImages:
		var operations []map[string]string
		for _, field := range change {
			operations = append(operations, map[string]string{"op": "add", "path": field.Path, "value": field.Value})
		}
		patch, err := jsonpatch.DecodePatch(w.must(json.Marshal(operations)))
		w.store(w.must(patch.Apply(w.must(w.must(json.Marshal(w.Config)), err))))
	case plan.Create:
		w.create(change.Object)
	case Retag:
		w.Retagged, w.tagged = true, append(w.tagged, change...)
	case plan.Patch:
		from, to := change.From.(*corev1.ReplicationController), change.To.(*corev1.ReplicationController)
		if size(to) != size(from) {
			to.Generation++
		}
		w.Versions[slices.Index(w.Versions, from)] = to
	case plan.Delete:
		w.Pods = slices.DeleteFunc(w.Pods, func(pod *corev1.Pod) bool { return change.Object == pod })
		w.Versions = slices.DeleteFunc(w.Versions, func(rc *corev1.ReplicationController) bool { return plan.Describe(change.Object) == plan.Describe(rc) })
	case plan.Annotate:
		metav1.SetMetaDataAnnotation(&w.Config.ObjectMeta, dcv1.AnnotationDeployed, change[dcv1.AnnotationDeployed])
	default:
		w.t.Fatalf("no way to %s", change)
	}
}

func (w *world) create(object client.Object) {
	switch object := object.(type) {
	case *corev1.ReplicationController:
		if w.version(deployconfig.Version(object)) != nil {
			w.t.Fatalf("%s was created twice", object.Name)
		}
		object.UID = types.UID(object.Name + w.era)
		w.Versions = append(w.Versions, object)
	case *corev1.Pod:
		w.launches[object.Annotations[plan.AttemptAnnotation]+" "+object.Name]++
		w.Pods = append(w.Pods, object)
	}
}

// sync is the ReplicationController's controller. Up to ripen more pods become available, unless their image is "broken".
func sync(rc *corev1.ReplicationController, ripen int32) {
	rc.Status.ObservedGeneration, rc.Status.Replicas = rc.Generation, size(rc)
	if rc.Spec.Template.Spec.Containers[0].Image != "broken" {
		rc.Status.AvailableReplicas = min(rc.Status.AvailableReplicas+ripen, size(rc))
	}
}

// finish ends a pod as its command says. Others run for ever.
func finish(pod *corev1.Pod) {
	switch pod.Spec.Containers[0].Command[0] {
	case "succeed":
		pod.Status.Phase = corev1.PodSucceeded
	case "fail":
		pod.Status.Phase = corev1.PodFailed
	}
}

// run lets seconds pass in a healthy cluster.
func (w *world) run(seconds int) {
	for range seconds {
		w.reconcile()
		for _, rc := range w.Versions {
			sync(rc, 100)
		}
		for _, pod := range w.Pods {
			finish(pod)
		}
		w.now = w.now.Add(time.Second)
	}
}

func (w *world) version(number int64) *corev1.ReplicationController {
	for _, rc := range w.Versions {
		if deployconfig.Version(rc) == number {
			return rc
		}
	}
	return nil
}

// expect compares the versions with lines such as "1 web:1 Complete 2": number, first image, phase and size.
func (w *world) expect(want ...string) {
	w.t.Helper()
	var got []string
	for _, rc := range w.Versions {
		got = append(got, fmt.Sprintf("%d %s %s %d", deployconfig.Version(rc), rc.Spec.Template.Spec.Containers[0].Image, deployconfig.Phase(rc), size(rc)))
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("versions are %q, want %q; conditions: %v", got, want, w.Config.Status.Conditions)
	}
}
