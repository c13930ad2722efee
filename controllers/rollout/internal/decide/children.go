package decide

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// children creates AnalysisRuns and Experiments. Each is recorded in the status before it is created, so a recorded
// name is an attempt that happens exactly once.
type children struct {
	*release
	// taken has the names that turned out to be someone else's, and failures the other errors of this reconcile.
	taken    []string
	failures map[string]error
	planned  []plannedChild
}

// A plannedChild lacks the part of its spec that takes arguments from the Rollout.
type plannedChild struct {
	action int
	build  func(*v1alpha1.Rollout) error
}

func newChildren(r *release, tried plan.Outcomes) *children {
	c := &children{release: r, failures: map[string]error{}}
	for create, err := range plan.Tried[plan.Create](tried) {
		if _, ok := errors.AsType[plan.NameTaken](err); ok {
			c.taken = append(c.taken, create.Object.GetName())
		} else if err != nil {
			c.failures[plan.Describe(create.Object)] = err
		}
	}
	return c
}

// create completes an action with the creation of a child, unless that has just failed.
func (c *children) create(child client.Object, action plan.Action, build func(*v1alpha1.Rollout) error) {
	if err := c.failures[plan.Describe(child)]; err != nil {
		c.plan.Err = errors.Join(c.plan.Err, err)
		return
	}
	c.mark(child)
	action.Change, action.OnFailure = plan.Create{Object: child}, plan.Redecide
	c.planned = append(c.planned, plannedChild{len(c.plan.Actions), build})
	c.plan.Add(action)
}

// buildSpecs comes last, as arguments may read any field of the Rollout as the plan leaves it.
func (c *children) buildSpecs() {
	for _, child := range c.planned {
		ro := *c.rollout
		ro.Status, ro.Annotations = *c.status, labels.Merge(ro.Annotations, labels.Set(c.plan.annotations))
		maps.DeleteFunc(ro.Annotations, func(key, value string) bool { _, planned := c.plan.annotations[key]; return planned && value == "" })
		if err := child.build(&ro); err != nil {
			action := &c.plan.Actions[child.action]
			*action = plan.Action{Event: plan.Event{Warning: true, Reason: action.WarnAs, Message: err.Error()}}
			c.plan.Err = errors.Join(c.plan.Err, err)
		}
	}
}

// mark ties a run or an Experiment to the current revision and to the Rollout's controller instance.
func (c *children) mark(child client.Object) {
	child.GetAnnotations()[v1alpha1.AnnotationRevision] = c.current.Annotations[v1alpha1.AnnotationRevision]
	child.GetLabels()[v1alpha1.LabelPodTemplateHash] = c.current.hash
	if id, ok := c.rollout.Labels[v1alpha1.LabelInstanceID]; ok {
		child.GetLabels()[v1alpha1.LabelInstanceID] = id
	}
}

func (c *children) name(suffix string) string {
	return fmt.Sprintf("%s-%s-%d%s", c.rollout.Name, c.current.hash, c.current.revision(), suffix)
}

// freeName returns base, numbered if an earlier attempt or another object has it.
func freeName[T client.Object](children []T, taken []string, base, separator string) string {
	name := base
	for n := 1; slices.Contains(taken, name) || slices.ContainsFunc(children, func(c T) bool { return c.GetName() == name }); n++ {
		name = base + separator + strconv.Itoa(n)
	}
	return name
}

func named[T client.Object](children []T, name string) (found T) {
	if i := slices.IndexFunc(children, func(c T) bool { return c.GetName() == name }); i >= 0 {
		return children[i]
	}
	return found
}

func failed(phase v1alpha1.AnalysisPhase) bool {
	return phase == v1alpha1.AnalysisPhaseFailed || phase == v1alpha1.AnalysisPhaseError
}
