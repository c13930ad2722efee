package decide

import (
	"cmp"
	"slices"
	"strings"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// trigger resolves images and starts a new version if there is cause for one.
func (p *pass) trigger() {
	var last *dcv1.DeploymentConfig
	if latest := p.latest(); latest != nil {
		last, _ = deployconfig.Snapshot(latest) // without one, only a request makes a new version
	}
	p.recall()
	if id := p.dc.OpenRequest(); id != "" {
		refusal := p.serveRequest(id, last)
		if refusal == "" {
			return
		}
		p.dc.Status.Request = &dcv1.Request{ID: id, Refusal: refusal}
		p.warn("RolloutRefused", "No rollout was started: %s", refusal)
	}
	if p.invalid == "" {
		p.serveTriggers(last)
	}
}

// recall answers a request that a version in the history has served. Applying an exported file brings one back.
func (p *pass) recall() {
	id := p.dc.OpenRequest()
	if id == "" {
		return
	}
	for _, rc := range p.versions {
		if snapshot, err := deployconfig.Snapshot(rc); err == nil {
			if answer := snapshot.Status.Request; answer != nil && answer.ID == id && answer.Version > 0 {
				p.dc.Status.Request = answer
			}
		}
	}
}

// serveRequest returns why a manual rollout cannot start, or "".
func (p *pass) serveRequest(id string, last *dcv1.DeploymentConfig) (refusal string) {
	switch {
	case p.invalid != "":
		return p.invalid
	case p.dc.Spec.Paused:
		return "the config is paused"
	case len(p.versions) > 0 && deployconfig.Outdated(id, deployconfig.Version(p.versions[0])):
		return "the request is older than the history, so an old manifest has brought it back"
	case apierrors.IsInvalid(p.CreateError):
		return p.CreateError.Error()
	}
	if !strings.HasPrefix(id, dcv1.UndoPrefix) {
		writes, unresolved := p.resolve(last, true)
		if len(writes) > 0 {
			p.plan.Effect = writes
		}
		if len(writes) > 0 || unresolved != "" {
			return unresolved
		}
	}
	if blank := blankImage(p.dc); blank != "" {
		return blank
	}
	number := p.dc.Status.LatestVersion + 1
	p.create(number, details("manual change", "Manual"), &dcv1.Request{ID: id, Version: number})
	return ""
}

func (p *pass) serveTriggers(last *dcv1.DeploymentConfig) {
	writes, unresolved := p.resolve(last, false)
	if len(writes) > 0 {
		p.plan.Effect = writes
		return
	}
	if p.waiting = cmp.Or(unresolved, blankImage(p.dc)); p.dc.Spec.Paused {
		return
	}
	// A missing tag holds up no other change, as long as its containers have images that were deployed before.
	if p.waiting != "" && (last == nil || blankImage(p.dc) != "" || hasPlaceholder(p.dc, last)) {
		return
	}
	status := p.dc.Status
	if status.LatestVersion > 0 && p.latest() == nil && len(p.dc.Spec.Triggers) > 0 { // it was deleted
		p.create(status.LatestVersion, status.Details, status.Request)
	} else if cause := p.cause(last); cause != nil {
		p.create(status.LatestVersion+1, cause, status.Request)
	}
}

// cause returns why a new version is due, or nil. It compares with the latest version even if that failed, so that a
// failure is not tried again unasked.
func (p *pass) cause(last *dcv1.DeploymentConfig) *openshift.DeploymentDetails {
	onImage := deployconfig.ImageTriggers(p.dc)
	onConfig := slices.ContainsFunc(p.dc.Spec.Triggers, func(t openshift.DeploymentTriggerPolicy) bool {
		return t.Type == openshift.DeploymentTriggerOnConfigChange
	})
	configChange := details("config change", openshift.DeploymentTriggerOnConfigChange)
	if p.dc.Status.LatestVersion == 0 {
		if (onConfig || len(onImage) > 0) && !slices.ContainsFunc(onImage, func(t *imageTrigger) bool { return !t.Automatic }) {
			return configChange
		}
		return nil
	}
	if last == nil {
		return nil
	}
	if images := newImages(p.dc.Spec.Template.Spec.Containers, last.Spec.Template.Spec.Containers); len(onImage) > 0 && len(images) > 0 {
		return imageChange(images)
	}
	if onConfig && !equality.Semantic.DeepEqual(p.dc.Spec.Template, last.Spec.Template) {
		return configChange
	}
	if images := movedImages(p.dc, last); len(images) > 0 && !p.atRest() {
		return imageChange(images)
	}
	return nil
}

// atRest reports a spec that was dealt with and left nothing to do. Earlier releases started no version for some moves
// of a tag, and an upgrade must not.
func (p *pass) atRest() bool {
	status := p.Config.Status
	progress := status.Condition(openshift.DeploymentProgressing)
	return status.ObservedGeneration == p.dc.Generation && status.Condition(dcv1.ConditionImagesResolved) == nil &&
		progress != nil && progress.Reason != string(openshift.ReplicationControllerCreateErrorReason)
}

func (p *pass) create(number int64, cause *openshift.DeploymentDetails, request *dcv1.Request) {
	if p.CreateError != nil {
		return
	}
	dc := *p.dc
	dc.Status.LatestVersion, dc.Status.Details, dc.Status.Request = number, cause, request
	p.plan.Effect = Create{p.begun(newVersion(&dc))}
}

// begun returns a new version as its first update would leave it. That update would race with the first status that
// Kubernetes writes, and the loser goes to the back of the queue.
func (p *pass) begun(rc *corev1.ReplicationController) *corev1.ReplicationController {
	if p.trial {
		return rc
	}
	o := p.Observed
	o.Versions, o.trial = append(slices.Clone(o.Versions), rc), true
	if updates := Decide(o, p.now).Updates; len(updates) > 0 && updates[0].From == rc {
		return updates[0].To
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
