// Package decide holds the decisions of the DeploymentConfig controller, as a pure function of what was observed.
package decide

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	dcv1 "github.com/flotilla-dev/flotilla/api/deploymentconfigs/v1"
	"github.com/flotilla-dev/flotilla/internal/alarm"
	"github.com/flotilla-dev/flotilla/internal/events"
	"github.com/flotilla-dev/flotilla/internal/openshift/deployconfig"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// Observed is all that a decision reads. Decide changes none of it.
type Observed struct {
	Config   *dcv1.DeploymentConfig
	Versions []*corev1.ReplicationController
	Pods     []*corev1.Pod           // of hooks and custom deployers
	Images   map[imagetag.Ref]string // of the tags that the triggers name, where they have one
	// ImagesError says why Images is not known. All else goes on without it.
	ImagesError error

	// The outcomes of earlier effects in this reconcile.
	CreateError error
	LaunchError error
	Retagged    bool
	RetagError  error
	OldPods     *bool // whether pods of other versions still run

	trial bool // the newest version has yet to be created
}

// Plan is either one effect, or the writes that end a reconcile.
type Plan struct {
	// Effect is to be carried out first. Its outcome goes into Observed, and Decide is asked again.
	Effect Effect

	// Updates are to be written in order, and before any deletion: they record the outcome of the pods that go.
	Updates        []Update
	DeletePods     []*corev1.Pod
	DeleteVersions []*corev1.ReplicationController
	// Deployed is a new value for dcv1.AnnotationDeployed, or "".
	Deployed string
	Status   dcv1.DeploymentConfigStatus
	Events   []events.Event
	Again    time.Duration
}

// Effect is one of SetImages, Create, Launch, Retag and FindOldPods.
type Effect interface{ effect() }

type (
	// SetImages writes what triggers resolved to into the config.
	SetImages plan.Fields
	// Create makes a new version. Its name is what makes a version happen once.
	Create struct{ Version *corev1.ReplicationController }
	// Launch starts a hook or a custom deployer.
	Launch struct{ Pod *corev1.Pod }
	// Retag points tags at images.
	Retag []Tagging
	// FindOldPods asks whether any pod of the config still runs that is not of the named version.
	FindOldPods struct{ Except string }
)

func (SetImages) effect()   {}
func (Create) effect()      {}
func (Launch) effect()      {}
func (Retag) effect()       {}
func (FindOldPods) effect() {}

// Tagging is one move of a tagImages hook.
type Tagging struct {
	To    imagetag.Ref
	Image string
}

// Update changes a version's annotations or size.
type Update struct{ From, To *corev1.ReplicationController }

// pass is one run of Decide.
type pass struct {
	Observed
	plan Plan
	now  time.Time

	dc        *dcv1.DeploymentConfig          // a defaulted copy, whose status becomes the plan's
	versions  []*corev1.ReplicationController // copies to change, oldest first
	invalid   string                          // why the spec cannot be served
	waiting   string                          // the image that a new version waits for
	stuck     string                          // what holds up the running rollout
	serving   string                          // why a failed version still has pods
	restoring string                          // what a restored config waits for
}

// Decide decides what to do about a config.
func Decide(o Observed, now time.Time) Plan {
	o.Versions = slices.Clone(o.Versions)
	deployconfig.SortVersions(o.Versions)
	p := &pass{Observed: o, now: now, dc: deployconfig.Defaulted(o.Config)}
	for _, rc := range o.Versions {
		p.versions = append(p.versions, rc.DeepCopy())
	}
	p.invalid = deployconfig.Problems(p.dc)
	p.catchUp()
	if p.awaitsRestore() {
		p.report()
		return p.plan
	}
	for _, stage := range []func(){p.trigger, p.supersede, p.rollOut} {
		if stage(); p.plan.Effect != nil {
			return Plan{Effect: p.plan.Effect}
		}
	}
	p.settle()
	p.clearPods()
	p.trimHistory()
	p.remember()
	p.report()
	p.listUpdates()
	return p.plan
}

// listUpdates puts the newest version first: its resourceVersion guards the rest against a cancellation that the cache
// has yet to show. The last good one comes next, so that it grows before another shrinks.
func (p *pass) listUpdates() {
	active := p.active()
	var first, rest []Update
	for i, rc := range slices.Backward(p.versions) {
		switch before := p.Versions[i]; {
		case size(rc) == size(before) && equality.Semantic.DeepEqual(rc.Annotations, before.Annotations):
		case i == len(p.versions)-1 || rc == active:
			first = append(first, Update{From: before, To: rc})
		default:
			rest = append(rest, Update{From: before, To: rc})
		}
	}
	p.plan.Updates = slices.Concat(first, rest)
}

func (p *pass) note(reason, format string, args ...any) {
	p.plan.Events = append(p.plan.Events, events.Event{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

func (p *pass) warn(reason, format string, args ...any) {
	p.plan.Events = append(p.plan.Events, events.Event{Warning: true, Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// reached reports whether t has come, and asks to be woken then if it has not.
func (p *pass) reached(t time.Time) bool { return alarm.Reached(&p.plan.Again, t, p.now) }

func seconds(n *int64) time.Duration { return time.Duration(*n) * time.Second }
