package decide

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// annotationExternal leaves a rollout to a program outside, which scales the versions and sets the phase.
const annotationExternal = "deploy.openshift.io/deployer-pod.ignore"

// owner returns the reference that makes dc the controller of a child.
func owner(dc *dcv1.DeploymentConfig) metav1.OwnerReference {
	return *metav1.NewControllerRef(dc, dcv1.GroupVersion.WithKind("DeploymentConfig"))
}

// newVersion makes the ReplicationController for dc's status.latestVersion.
func newVersion(dc *dcv1.DeploymentConfig) *corev1.ReplicationController {
	name, number := deployconfig.VersionName(dc.Name, dc.Status.LatestVersion), strconv.FormatInt(dc.Status.LatestVersion, 10)
	identity := labels.Set{deployconfig.LabelPodConfig: dc.Name, deployconfig.LabelPodDeployment: name}
	origin := labels.Set{openshift.DeploymentConfigAnnotation: dc.Name, openshift.DeploymentVersionAnnotation: number}

	template := dc.Spec.Template.DeepCopy()
	template.ObjectMeta = metav1.ObjectMeta{
		Labels:      labels.Merge(template.Labels, identity),
		Annotations: labels.Merge(template.Annotations, origin),
		Finalizers:  template.Finalizers,
	}
	template.Annotations[openshift.DeploymentAnnotation] = name

	annotations := labels.Merge(origin, labels.Set{
		openshift.DeploymentStatusAnnotation:        string(openshift.DeploymentStatusNew),
		openshift.DeploymentEncodedConfigAnnotation: encode(dc),
		openshift.DesiredReplicasAnnotation:         strconv.Itoa(int(dc.Spec.Replicas)),
	})
	if cause := dc.Status.Details; cause != nil { // where `oc rollout history` looks for it
		annotations[openshift.DeploymentStatusReasonAnnotation] = cause.Message
	}
	if value, ok := dc.Annotations[annotationExternal]; ok {
		annotations[annotationExternal] = value
	}
	if deployconfig.HooksRan(dc) {
		annotations[deployconfig.AnnotationHooksRan] = dc.Annotations[deployconfig.AnnotationHooksRan]
	}
	return &corev1.ReplicationController{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       dc.Namespace,
			Name:            name,
			Labels:          labels.Merge(usersLabels(dc), labels.Set{deployconfig.LabelConfig: dc.Name}),
			Annotations:     annotations,
			OwnerReferences: []metav1.OwnerReference{owner(dc)},
		},
		Spec: corev1.ReplicationControllerSpec{
			Replicas:        new(int32(0)),
			MinReadySeconds: dc.Spec.MinReadySeconds,
			Selector:        labels.Merge(dc.Spec.Selector, identity),
			Template:        template,
		},
	}
}

// usersLabels leaves out the labels that route the config itself to a replica.
func usersLabels(dc *dcv1.DeploymentConfig) map[string]string {
	kept := maps.Clone(dc.Labels)
	maps.DeleteFunc(kept, func(key, _ string) bool { return strings.HasPrefix(key, "flotilla.dev/") })
	return kept
}

// encode keeps what a rollout, an undo and the history need. All annotations of an object share 256 KiB.
func encode(dc *dcv1.DeploymentConfig) string {
	snapshot := dcv1.DeploymentConfig{
		TypeMeta:   metav1.TypeMeta{APIVersion: dcv1.GroupVersion.String(), Kind: "DeploymentConfig"},
		ObjectMeta: metav1.ObjectMeta{Namespace: dc.Namespace, Name: dc.Name, UID: dc.UID, Generation: dc.Generation, Labels: usersLabels(dc)},
		Spec:       dc.Spec,
	}
	snapshot.Status.LatestVersion, snapshot.Status.Details, snapshot.Status.Request = dc.Status.LatestVersion, dc.Status.Details, dc.Status.Request
	data, _ := json.Marshal(snapshot) // it was decoded from JSON
	return string(data)
}

// catchUp takes over what the newest version records. A version is created before the status says so, and a config that
// was made anew may adopt versions that it never counted.
func (d *decision) catchUp() {
	if len(d.versions) == 0 {
		return
	}
	newest, status := d.versions[len(d.versions)-1], &d.dc.Status
	if deployconfig.Version(newest) <= status.LatestVersion {
		return
	}
	status.LatestVersion = deployconfig.Version(newest)
	snapshot, err := deployconfig.Snapshot(newest)
	if err != nil {
		return
	}
	status.Details, status.Request = snapshot.Status.Details, snapshot.Status.Request
	if snapshot.UID == d.dc.UID {
		status.ObservedGeneration = max(status.ObservedGeneration, snapshot.Generation)
		d.note("DeploymentCreated", "Created new replication controller %q for version %d", newest.Name, status.LatestVersion)
	}
}

// latest returns the version that the status names, or nil.
func (d *decision) latest() *corev1.ReplicationController {
	if n := len(d.versions); n > 0 && deployconfig.Version(d.versions[n-1]) == d.dc.Status.LatestVersion {
		return d.versions[n-1]
	}
	return nil
}

// active returns the last good version, or nil.
func (d *decision) active() *corev1.ReplicationController {
	for _, rc := range slices.Backward(d.versions) {
		if deployconfig.Phase(rc) == openshift.DeploymentStatusComplete {
			return rc
		}
	}
	return nil
}

// patchVersions puts the newest version first: its resourceVersion guards the rest against a cancellation that the cache
// has yet to show. The last good one comes next, so that it grows before another shrinks. All precede any deletion, as they
// record the outcome of the pods that go.
func (d *decision) patchVersions() {
	active := d.active()
	var rest plan.Actions
	for i, rc := range slices.Backward(d.versions) {
		before, actions := d.Versions[i], &rest
		if i == len(d.versions)-1 || rc == active {
			actions = &d.Actions
		}
		if size(rc) != size(before) || !maps.Equal(rc.Annotations, before.Annotations) {
			actions.Before(plan.Patch{From: before, To: rc}, fmt.Sprintf("%s, and is to have %d pods", role(rc, active), size(rc)))
		}
	}
	d.Actions = append(d.Actions, rest...)
}

func role(rc, active *corev1.ReplicationController) string {
	switch phase := deployconfig.Phase(rc); {
	case rc == active:
		return "it is the last good version"
	case phase == openshift.DeploymentStatusComplete:
		return "it has been replaced"
	case phase == openshift.DeploymentStatusFailed:
		return "it has failed"
	case phase == openshift.DeploymentStatusRunning:
		return fmt.Sprintf("it is rolling out, at step %q", progressOf(rc).Step)
	}
	return "it has yet to start"
}

func (d *decision) trimHistory() {
	if d.invalid != "" {
		return
	}
	older := len(d.versions) - 1
	if active := d.active(); active != nil {
		older = slices.Index(d.versions, active)
	}
	for _, rc := range d.versions[:max(0, older-int(*d.dc.Spec.RevisionHistoryLimit))] {
		if size(rc) == 0 && rc.DeletionTimestamp == nil {
			d.Add(plan.Action{Change: plan.Delete{Object: rc}, Reason: "it is older than revisionHistoryLimit keeps", BeforeStatus: true, OnFailure: plan.Proceed})
		}
	}
}

func size(rc *corev1.ReplicationController) int32 { return ptr.Deref(rc.Spec.Replicas, 1) }

func resize(rc *corev1.ReplicationController, replicas int32) { rc.Spec.Replicas = &replicas }

// available counts the pods that can be relied on: none that are about to go, and none of a status from before a resize.
func available(rc *corev1.ReplicationController) int32 {
	if rc.Status.ObservedGeneration < rc.Generation {
		return 0
	}
	return min(rc.Status.AvailableReplicas, size(rc))
}
