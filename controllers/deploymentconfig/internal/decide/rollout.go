package decide

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"time"

	openshift "github.com/openshift/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
)

const (
	// annotationProgress holds a progress as JSON on a ReplicationController. It is a stored format.
	annotationProgress = "flotilla.dev/progress"
	reasonSuperseded   = "newer deployment was found running"
)

// progress is what a deployer pod would keep in memory. With it, any replica can continue a rollout.
type progress struct {
	Attempt int       `json:"attempt"` // rises with each retry
	Started time.Time `json:"started"`
	Step    string    `json:"step"`
	Since   time.Time `json:"since"`           // when the step began, or last scaled
	Acted   bool      `json:"acted,omitempty"` // the step has scaled, or started its pod
	// Available is the most pods that the new version had available when the step scaled. Only more is progress.
	Available int32 `json:"available,omitempty"`
}

func progressOf(rc *corev1.ReplicationController) progress {
	var saved progress
	if json.Unmarshal([]byte(rc.Annotations[annotationProgress]), &saved) != nil {
		return progress{}
	}
	return saved
}

// A step reports whether it is done. An error fails the rollout.
type step struct {
	name string
	run  func() (done bool, err error)
}

// rollout drives one version, by the config as it was when that version was made.
type rollout struct {
	*decision
	progress
	config   *dcv1.DeploymentConfig
	rc, old  *corev1.ReplicationController // old is the last good version, or nil
	desired  int32
	recorded bool // the server knows of the current step. No step has an effect before that.
}

// supersede ends the rollouts that were cancelled or overtaken.
func (d *decision) supersede() {
	for _, rc := range d.versions {
		if deployconfig.Ended(rc) || rc == d.latest() && !deployconfig.Cancelled(rc) {
			continue
		}
		reason := reasonSuperseded
		if deployconfig.Cancelled(rc) {
			reason = deployconfig.ReasonCancelled
		}
		rc.Annotations[openshift.DeploymentCancelledAnnotation] = "true"
		d.fail(rc, reason)
	}
}

func (d *decision) fail(rc *corev1.ReplicationController, reason string) {
	setPhase(rc, openshift.DeploymentStatusFailed)
	rc.Annotations[openshift.DeploymentStatusReasonAnnotation] = reason
	if deployconfig.Cancelled(rc) {
		d.note("RolloutCancelled", "Rollout of %q stopped: %s", rc.Name, reason)
	} else {
		d.warn("RolloutFailed", "Rollout of %q failed: %s", rc.Name, reason)
	}
}

func setPhase(rc *corev1.ReplicationController, phase openshift.DeploymentStatus) {
	rc.Annotations[openshift.DeploymentStatusAnnotation] = string(phase)
}

// rollOut takes the latest version as far as it can go now.
func (d *decision) rollOut() {
	rc := d.latest()
	if rc == nil || deployconfig.Ended(rc) || rc.Annotations[annotationExternal] == "true" {
		return
	}
	r := &rollout{decision: d, progress: progressOf(rc), rc: rc, old: d.active(), recorded: true}
	if err := r.load(); err != nil {
		d.fail(rc, err.Error())
		return
	}
	if (deployconfig.Phase(rc) != openshift.DeploymentStatusRunning || r.Attempt == 0) && !r.start() {
		scaler{r}.keepServing()
		scaler{r}.retireOthers()
		return
	}
	done, err := r.advance()
	saved, _ := json.Marshal(r.progress) // plain fields
	rc.Annotations[annotationProgress] = string(saved)
	switch {
	case err != nil:
		d.fail(rc, err.Error())
	case done:
		setPhase(rc, openshift.DeploymentStatusComplete)
		delete(rc.Annotations, openshift.DesiredReplicasAnnotation)
	}
}

func (r *rollout) load() error {
	snapshot, err := deployconfig.Snapshot(r.rc)
	if err != nil {
		return err
	}
	snapshot.Namespace = r.rc.Namespace
	r.config = deployconfig.Defaulted(snapshot)
	if problems := deployconfig.Problems(r.config); problems != "" { // only an adopted or edited version has any
		return errors.New(problems)
	}
	r.desired = desiredOf(r.rc, r.config.Spec.Replicas)
	if r.followsReplicas() {
		r.desired = r.dc.Spec.Replicas
	}
	return nil
}

// start begins an attempt, once the hooks and deployers of earlier ones have ended.
func (r *rollout) start() bool {
	if i := slices.IndexFunc(r.Pods, running); i >= 0 {
		setPhase(r.rc, openshift.DeploymentStatusPending)
		r.blocked = fmt.Sprintf("pod %q of an earlier rollout has yet to end", r.Pods[i].Name)
		return false
	}
	if r.invalid == "" { // a retry may come long after the version was made
		r.desired = r.dc.Spec.Replicas
	}
	setPhase(r.rc, openshift.DeploymentStatusRunning)
	r.Attempt, r.Started = r.Attempt+1, r.now.UTC()
	r.enter(r.steps()[0])
	return true
}

func (r *rollout) enter(s step) {
	r.Step, r.Since, r.Acted, r.Available, r.recorded = s.name, r.now.UTC(), false, 0, false
}

func (r *rollout) steps() []step {
	s, h := scaler{r}, hooks{r}
	switch strategy := r.config.Spec.Strategy; {
	case strategy.CustomParams != nil:
		return []step{{"deploy", h.deploy}}
	case strategy.RollingParams != nil:
		return slices.Concat(h.step("pre"), []step{{"roll", s.roll}}, h.step("post"))
	default:
		return slices.Concat(h.step("pre"), []step{{"stop", s.stop}}, h.step("mid"), []step{{"first", s.tryOne}, {"fill", s.fill}}, h.step("post"))
	}
}

func (r *rollout) advance() (done bool, err error) {
	if r.Step != "deploy" || !r.Acted { // from then on, a custom deployer does all the scaling
		r.rc.Annotations[openshift.DesiredReplicasAnnotation] = strconv.Itoa(int(r.desired))
		defer scaler{r}.retireOthers()
	}
	switch r.Step { // a hook may take hours
	case "pre":
		scaler{r}.keepServing()
	case "post":
		resize(r.rc, r.desired)
	}
	steps := r.steps()
	current := slices.IndexFunc(steps, func(s step) bool { return s.name == r.Step })
	if current < 0 {
		return false, fmt.Errorf("the annotation %s names no step of this rollout", annotationProgress)
	}
	for i, s := range steps[current:] {
		if i > 0 {
			r.enter(s)
		}
		done, err := s.run()
		if err == nil && !done && r.Reached(r.deadline(), r.now) {
			err = fmt.Errorf("activeDeadlineSeconds ran out in step %q", r.Step)
		}
		if err != nil || !done {
			return false, err
		}
	}
	return true, nil
}

func (r *rollout) deadline() time.Time {
	return r.Started.Add(seconds(r.config.Spec.Strategy.ActiveDeadlineSeconds))
}
