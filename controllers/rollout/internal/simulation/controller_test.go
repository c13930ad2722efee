package simulation

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/decide"
	"github.com/flotilla-dev/flotilla/controllers/rollout/internal/revision"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/analysisrun"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutclient"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/rolloutspec"
	"github.com/flotilla-dev/flotilla/internal/argorollouts/traffic"
	"github.com/flotilla-dev/flotilla/internal/plan"
	"github.com/flotilla-dev/flotilla/test/testbed/rolloutmodel"
)

const unlimited = 1000

// controller stands in for the Rollout controller's reads and writes.
type controller struct {
	resolver rolloutclient.Client
	err      error
	// seen is the count of writes when the last whole reconcile began, and wake is when that wanted the next.
	seen int
	wake time.Time
	// swept is the Rollout whose predecessor's marks have been looked for.
	swept types.UID

	// resolved saves reading again what cannot have changed.
	resolvedFor inputs
	resolved    decide.Observed
}

// inputs are all that resolving a Rollout reads.
type inputs struct {
	objects, replicaSets int
	generation           int64
	uid                  string
}

func (c *cluster) inputs() inputs {
	ro := c.state.Rollout
	return inputs{c.version, len(c.state.ReplicaSets), ro.Generation, string(ro.UID)}
}

func (c *cluster) start() {
	objects := objectClient{cluster: c}
	c.resolver = rolloutclient.Client{Client: objects, Read: objects.read, Templates: analysisrun.Templates{
		Namespaced: func(ctx context.Context, key client.ObjectKey) (*v1alpha1.AnalysisTemplate, error) {
			template := &v1alpha1.AnalysisTemplate{}
			return template, objects.read(ctx, key, template)
		},
	}}
}

func (c *cluster) must(err error) {
	if err != nil && c.err == nil {
		c.err = fmt.Errorf("controller: %w", err)
	}
}

// reconcile dies after so many actions.
func (c *cluster) reconcile(actions int) {
	if c.seen, c.wake = c.writes, (time.Time{}); c.state.Rollout == nil {
		c.releaseOrphans()
		return
	}
	c.reconciles++
	c.observe(&c.state, false)
	observed := c.gather()
	p := decide.Decide(observed, c.state.Now)
	if p.Again > 0 {
		c.wake = c.state.Now.Add(p.Again)
	}
	c.must(p.Err)
	if !c.act(p, actions) {
		c.seen = -1
	} else if ro := c.state.Rollout; observed.Fault == nil && c.swept != ro.UID {
		c.swept = ro.UID
		c.releaseUnrecorded(ro)
	}
	c.observe(&c.state, true)
	if *trace {
		c.t.Log(c.state.Now.Format(time.TimeOnly), c.state.String())
	}
}

func (c *cluster) resolve() {
	ro, ctx := new(*c.state.Rollout), c.t.Context()
	o := decide.Observed{Rollout: ro}
	found, err := c.resolver.Resolve(ctx, ro)
	if fault, ok := errors.AsType[rolloutspec.Fault](err); ok {
		*ro, o.Fault = *c.state.Rollout, decide.Malformed(ro, fault)
		found, err = c.resolver.Salvage(ctx, ro, c.state.ReplicaSets)
	}
	c.must(err)
	o.Resolved, o.Hashes = found, revision.Hash(&ro.Spec.Template, nil)
	c.resolved, c.resolvedFor = o, c.inputs()
}

// adopt returns the ReplicaSets that the Rollout controls, once it has taken those that it may.
func (c *cluster) adopt() (own []*appsv1.ReplicaSet) {
	ro := c.state.Rollout
	for _, rs := range c.state.ReplicaSets {
		if revision.Adoptable(ro, rs) {
			rs = new(*rs)
			rs.OwnerReferences = revision.Child(ro, rs.Name, nil).OwnerReferences
			c.store(rs, false)
		}
		if metav1.IsControlledBy(rs, ro) {
			own = append(own, rs)
		}
	}
	return own
}

func (c *cluster) gather() decide.Observed {
	sets := c.adopt()
	if c.resolvedFor != c.inputs() {
		c.resolve()
	}
	s, o := &c.state, c.resolved
	o.Rollout = new(*s.Rollout)
	o.Rollout.Spec = c.resolved.Rollout.Spec
	o.ReplicaSets, o.Runs, o.Experiments = sets, s.Runs, s.Experiments
	var err error
	o.Routes, err = c.resolver.Routes(c.t.Context(), o.Rollout, traffic.Inputs{Experiments: o.Experiments})
	c.must(err)
	o.Current, err = revision.Search{
		Rollout: o.Rollout, Hashes: o.Hashes,
		Admit: func() (*corev1.PodTemplateSpec, error) { return o.Rollout.Spec.Template.DeepCopy(), nil },
	}.Among(o.ReplicaSets)
	c.must(err)
	if o.NeedsPods(s.Now) {
		o.Pods = c.listPods()
	}
	return o
}

// act reports whether it got to the end of the plan.
func (c *cluster) act(p decide.Plan, actions int) bool {
	for _, early := range []bool{true, false} {
		for _, action := range p.Actions {
			if action.Change != nil && action.BeforeStatus == early {
				if actions--; actions < 0 {
					return false
				}
				c.do(action.Change)
			}
		}
		if early && !reflect.DeepEqual(&c.state.Rollout.Status, &p.Status.RolloutStatus) {
			if actions--; actions < 0 {
				return false
			}
			ro := new(*c.state.Rollout)
			ro.Status = p.Status.RolloutStatus
			c.UpdateStatus(ro)
		}
	}
	return true
}

func (c *cluster) do(change plan.Change) {
	ctx, s := c.t.Context(), &c.state
	switch a := change.(type) {
	case plan.Create:
		c.Create(a.Object.DeepCopyObject().(client.Object))
	case decide.UpdateReplicaSet:
		rs := new(*a.To)
		if *rs.Spec.Replicas != *a.From.Spec.Replicas || !maps.Equal(rs.Spec.Template.Labels, a.From.Spec.Template.Labels) {
			rs.Generation++
		}
		c.Update(rs)
	case plan.Annotate:
		ro := new(*s.Rollout)
		ro.Annotations = labels.Merge(ro.Annotations, labels.Set(a))
		maps.DeleteFunc(ro.Annotations, func(_, value string) bool { return value == "" })
		c.store(ro, false)
	case decide.SwitchService:
		c.setSelector(a.Service.Name, a.Hash)
	case decide.ReleaseService:
		c.setSelector(a.Name, "")
	case traffic.Edit:
		c.must(c.resolver.WriteRoute(ctx, a))
	case traffic.Failure:
		c.must(a.Err)
	case decide.RelabelPods:
		for i, pod := range s.Pods {
			if pod.Hash == hashOf(a.ReplicaSet) {
				meta := metav1.ObjectMeta{Labels: map[string]string{"role": pod.Role}}
				revision.Relabel(&meta, a.From, a.To)
				s.Pods[i].Role = meta.Labels["role"]
			}
		}
	case decide.Evict:
		s.Pods = slices.DeleteFunc(s.Pods, func(pod rolloutmodel.Pod) bool { return pod.Name == a.Pod.Name })
		c.writes++
	case plan.Patch:
		c.Update(a.To)
	case decide.Terminate:
		switch object := a.Object.DeepCopyObject().(type) {
		case *v1alpha1.AnalysisRun:
			object.Spec.Terminate = true
			c.Update(object)
		case *v1alpha1.Experiment:
			object.Spec.Terminate = true
			c.Update(object)
		}
	case plan.Delete:
		c.Delete(a.Object)
	default:
		c.must(fmt.Errorf("no way to %s", change))
	}
}

func (c *cluster) release(ref traffic.Ref, ro *v1alpha1.Rollout) {
	routes, err := c.resolver.Routes(c.t.Context(), ro, traffic.Inputs{Experiments: c.state.Experiments, Also: []traffic.Ref{ref}})
	c.must(err)
	actions, err := routes.Editor().Release(ref)
	c.must(err)
	for _, action := range actions {
		c.do(action.Change)
	}
}

func (c *cluster) setSelector(name, hash string) {
	service, ok := c.state.Objects[rolloutmodel.Key{Kind: "Service", Name: name}].(*corev1.Service)
	if !ok || service.Spec.Selector[v1alpha1.LabelPodTemplateHash] == hash {
		return
	}
	service = service.DeepCopy()
	service.Spec.Selector[v1alpha1.LabelPodTemplateHash], service.Annotations = hash, map[string]string{v1alpha1.AnnotationManagedBy: rolloutmodel.Name}
	if hash == "" {
		delete(service.Spec.Selector, v1alpha1.LabelPodTemplateHash)
		service.Annotations = nil
	}
	c.Update(service)
}

// releaseUnrecorded gives back what a Rollout that has lost its annotations no longer names.
func (c *cluster) releaseUnrecorded(ro *v1alpha1.Rollout) {
	for key, object := range c.state.Objects {
		switch ref := (traffic.Ref{Kind: key.Kind, Key: client.ObjectKeyFromObject(object)}); {
		case len(traffic.Holders(object)) == 0:
		case key.Kind != "Service" && !slices.Contains(traffic.Recorded(ro), ref):
			c.release(ref, ro)
		case key.Kind == "Service" && c.resolved.Services[key.Name] == nil:
			c.setSelector(key.Name, "")
		}
	}
}

// releaseOrphans gives back the objects that bear the mark of a Rollout which is gone.
func (c *cluster) releaseOrphans() {
	for key, object := range c.state.Objects {
		for _, holder := range traffic.Holders(object) {
			if key.Kind == "Service" {
				c.setSelector(key.Name, "")
			} else {
				c.release(traffic.Ref{Kind: key.Kind, Key: client.ObjectKeyFromObject(object)}, &v1alpha1.Rollout{ObjectMeta: metav1.ObjectMeta{Namespace: holder.Namespace, Name: holder.Name}})
			}
		}
	}
}
