package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// triggers resolves images, and starts a new version if there is cause for one.
type triggers struct{ *decision }

func (t triggers) serve() {
	var last *dcv1.DeploymentConfig
	if latest := t.latest(); latest != nil {
		last, _ = deployconfig.Snapshot(latest) // without one, only a request makes a new version
	}
	t.answerFromHistory()
	if id := t.dc.OpenRequest(); id != "" {
		refusal := t.serveRequest(id, last)
		if refusal == "" {
			return
		}
		t.dc.Status.Request = &dcv1.Request{ID: id, Refusal: refusal}
		t.warn("RolloutRefused", "No rollout was started: %s", refusal)
	}
	if t.invalid == "" {
		t.serveTriggers(last)
	}
}

// answerFromHistory answers a request that a version in the history has served. Applying an exported file brings one back.
func (t triggers) answerFromHistory() {
	id := t.dc.OpenRequest()
	if id == "" {
		return
	}
	for _, rc := range t.versions {
		if snapshot, err := deployconfig.Snapshot(rc); err == nil {
			if answer := snapshot.Status.Request; answer != nil && answer.ID == id && answer.Version > 0 {
				t.dc.Status.Request = answer
			}
		}
	}
}

// serveRequest returns why a manual rollout cannot start, or "".
func (t triggers) serveRequest(id string, last *dcv1.DeploymentConfig) (refusal string) {
	switch {
	case t.invalid != "":
		return t.invalid
	case t.dc.Spec.Paused:
		return "the config is paused"
	case len(t.versions) > 0 && deployconfig.Outdated(id, deployconfig.Version(t.versions[0])):
		return "the request is older than the history, so an old manifest has brought it back"
	case apierrors.IsInvalid(t.CreateError):
		return t.CreateError.Error()
	}
	if !strings.HasPrefix(id, dcv1.UndoPrefix) {
		writes, unresolved := t.resolve(last, true)
		if len(writes) > 0 {
			t.setImages(writes)
		}
		if len(writes) > 0 || unresolved != "" {
			return unresolved
		}
	}
	if blank := blankImage(t.dc); blank != "" {
		return blank
	}
	number := t.dc.Status.LatestVersion + 1
	t.create(number, details("manual change", "Manual"), &dcv1.Request{ID: id, Version: number})
	return ""
}

func (t triggers) serveTriggers(last *dcv1.DeploymentConfig) {
	writes, unresolved := t.resolve(last, false)
	if len(writes) > 0 {
		t.setImages(writes)
		return
	}
	if t.missingImage = cmp.Or(unresolved, blankImage(t.dc)); t.dc.Spec.Paused {
		return
	}
	// A missing tag holds up no other change, as long as its containers have images that were deployed before.
	if t.missingImage != "" && (last == nil || blankImage(t.dc) != "" || hasPlaceholder(t.dc, last)) {
		return
	}
	status := t.dc.Status
	if status.LatestVersion > 0 && t.latest() == nil && len(t.dc.Spec.Triggers) > 0 { // it was deleted
		t.create(status.LatestVersion, status.Details, status.Request)
	} else if cause := t.cause(last); cause != nil {
		t.create(status.LatestVersion+1, cause, status.Request)
	}
}

// cause returns why a new version is due, or nil. It compares with the latest version even if that failed, so that a
// failure is not tried again unasked.
func (t triggers) cause(last *dcv1.DeploymentConfig) *openshift.DeploymentDetails {
	onImage := deployconfig.ImageTriggers(t.dc)
	onConfig := slices.ContainsFunc(t.dc.Spec.Triggers, func(trigger openshift.DeploymentTriggerPolicy) bool {
		return trigger.Type == openshift.DeploymentTriggerOnConfigChange
	})
	configChange := details("config change", openshift.DeploymentTriggerOnConfigChange)
	if t.dc.Status.LatestVersion == 0 {
		if (onConfig || len(onImage) > 0) && !slices.ContainsFunc(onImage, func(trigger *imageTrigger) bool { return !trigger.Automatic }) {
			return configChange
		}
		return nil
	}
	if last == nil {
		return nil
	}
	if images := newImages(t.dc.Spec.Template.Spec.Containers, last.Spec.Template.Spec.Containers); len(onImage) > 0 && len(images) > 0 {
		return imageChange(images)
	}
	if onConfig && !equality.Semantic.DeepEqual(t.dc.Spec.Template, last.Spec.Template) {
		return configChange
	}
	if images := movedImages(t.dc, last); len(images) > 0 && !t.atRest() {
		return imageChange(images)
	}
	return nil
}

// atRest reports a spec that was dealt with and left nothing to do. Earlier releases started no version for some moves
// of a tag, and an upgrade must not.
func (t triggers) atRest() bool {
	status := t.Config.Status
	progress := status.Condition(openshift.DeploymentProgressing)
	return status.ObservedGeneration == t.dc.Generation && status.Condition(dcv1.ConditionImagesResolved) == nil &&
		progress != nil && progress.Reason != string(openshift.ReplicationControllerCreateErrorReason)
}

func (t triggers) create(number int64, cause *openshift.DeploymentDetails, request *dcv1.Request) {
	if t.CreateError != nil {
		return
	}
	dc := *t.dc
	dc.Status.LatestVersion, dc.Status.Details, dc.Status.Request = number, cause, request
	// Its name is what makes a version happen once.
	create, reason := plan.Create{Object: t.begun(newVersion(&dc)), MustBeNew: true}, "the latest version was deleted"
	if number <= t.Config.Status.LatestVersion {
		create.IfRoot = plan.Alive
	} else if cause != nil {
		reason = "a new version is due: " + cause.Message
	}
	t.doFirst(plan.Action{Change: create, Reason: reason})
	// When a tag wakes many configs, all start before any reports it.
	t.first.Repeat, t.first.Again = false, time.Millisecond
	t.first.WaitFor("RollingOut", create.Object.GetName()+" to start")
}

// begun returns a new version as its first update would leave it. That update would race with the first status that
// Kubernetes writes, and the loser goes to the back of the queue.
func (t triggers) begun(rc *corev1.ReplicationController) *corev1.ReplicationController {
	if t.uncreated {
		return rc
	}
	o := t.Observed
	o.Versions, o.uncreated = append(slices.Clone(o.Versions), rc), true
	for _, action := range Decide(o, t.now).Actions {
		if patch, ok := action.Change.(plan.Patch); ok && patch.From == rc {
			rc, _ = patch.To.(*corev1.ReplicationController)
		}
	}
	return rc
}

func details(message string, cause openshift.DeploymentTriggerType) *openshift.DeploymentDetails {
	return &openshift.DeploymentDetails{Message: message, Causes: []openshift.DeploymentCause{{Type: cause}}}
}

func imageChange(images []string) *openshift.DeploymentDetails {
	change := &openshift.DeploymentDetails{Message: "image change"}
	for _, image := range images {
		change.Causes = append(change.Causes, openshift.DeploymentCause{
			Type:         openshift.DeploymentTriggerOnImageChange,
			ImageTrigger: &openshift.DeploymentCauseImageTrigger{From: corev1.ObjectReference{Kind: imagetag.KindDocker, Name: image}},
		})
	}
	return change
}
