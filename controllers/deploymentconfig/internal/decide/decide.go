// Package decide holds the decisions of the DeploymentConfig controller, as a pure function of what was observed.
package decide

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Status is what a plan stores.
type Status = dcv1.DeploymentConfigStatus

// Observed is all that a decision reads. Decide changes none of it.
type Observed struct {
	Config *dcv1.DeploymentConfig
	// Orphans are adopted first. If there are any, nothing else need be observed.
	Orphans    []client.Object
	Versions   []*corev1.ReplicationController
	Pods       []*corev1.Pod           // of hooks and custom deployers
	Images     map[imagetag.Ref]string // of the tags that the triggers name, where they have one
	ImagesLive bool                    // they are from the API server, and not from a cache
	// ImagesError says why Images is not known. All else goes on without it.
	ImagesError error
	// OldPodsGone answers [AwaitsOldPods].
	OldPodsGone bool

	// These come from [Observed.AddOutcomes].
	CreateError error
	LaunchError error
	Retagged    bool
	RetagError  error
	Failure     error // which says nothing about the config

	uncreated bool // the newest version has yet to be created
}

// A decision is what the steps of one Decide share.
type decision struct {
	Observed
	plan.Plan[Status]
	now time.Time
	// first, if set, takes the place of the plan: the rest depends on how its action goes.
	first *plan.Plan[Status]

	dc           *dcv1.DeploymentConfig          // a defaulted copy, whose status becomes the plan's
	versions     []*corev1.ReplicationController // copies to change, oldest first
	invalid      string                          // why the spec cannot be served
	missingImage string                          // the image that a new version waits for
	blocked      string                          // what holds up the running rollout
	serving      string                          // why a failed version still has pods
	restoring    string                          // what a restored config waits for
}

// Decide decides what to do about a config.
func Decide(o Observed, now time.Time) plan.Plan[Status] {
	if len(o.Orphans) > 0 {
		p := plan.Plan[Status]{Repeat: true}
		for _, orphan := range o.Orphans {
			p.Before(plan.Adopt{Object: orphan}, "it has no controller, and was made for a config of this name")
		}
		return p
	}
	if o.Failure != nil {
		return plan.Plan[Status]{Err: o.Failure, Waiting: plan.Wait{Reason: "RequestFailed", Message: "the API server to accept a write"}}
	}
	o.Versions = slices.Clone(o.Versions)
	deployconfig.SortVersions(o.Versions)
	d := &decision{Observed: o, now: now, dc: deployconfig.Defaulted(o.Config)}
	for _, rc := range o.Versions {
		d.versions = append(d.versions, rc.DeepCopy())
	}
	d.invalid = deployconfig.Problems(d.dc)
	d.catchUp()
	if !(restore{d}).awaited() {
		for _, step := range []func(){triggers{d}.serve, d.supersede, d.rollOut} {
			if step(); d.first != nil {
				return *d.first
			}
		}
		d.scaleAtRest()
		d.patchVersions()
		d.deletePods()
		d.trimHistory()
		restore{d}.annotate()
	}
	report{d}.write()
	d.retryRefusals()
	return d.Plan
}

// doFirst plans one action alone, and the next decision once it has been tried.
func (d *decision) doFirst(action plan.Action) {
	action.BeforeStatus, action.OnFailure = true, plan.Redecide
	d.first = &plan.Plan[Status]{Actions: plan.Actions{action}, Repeat: true}
}

func (d *decision) note(reason, format string, args ...any) {
	d.Record(plan.Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (d *decision) warn(reason, format string, args ...any) {
	d.Record(plan.Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func seconds(n *int64) time.Duration { return time.Duration(*n) * time.Second }
