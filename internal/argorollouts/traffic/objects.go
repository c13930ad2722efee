package traffic

import (
	"errors"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan"
)

// A Query asks for one object, or with List for those of its kind and namespace that Selector matches.
type Query struct {
	Ref
	List     bool
	Selector string
}

func listOf(kind, namespace, selector string) Query {
	return Query{Ref{kind, client.ObjectKey{Namespace: namespace}}, true, selector}
}

type answer struct {
	objects []client.Object
	err     error
}

// Inputs are what the routers go by, beside a Rollout and its route objects.
type Inputs struct {
	Experiments []*v1alpha1.Experiment
	// Tried has the edits that have failed in this reconcile. They are not planned again.
	Tried plan.Outcomes
	// Also are objects to be released that the Rollout has no record of.
	Also []Ref
}

// Objects holds what has been read for one Rollout's routers. A read that has failed fails only the edits that need it.
type Objects struct {
	rollout  *v1alpha1.Rollout
	routers  []configured
	shared   []string
	inputs   Inputs
	failures map[editID]error
	answers  map[Query]answer
}

// NewObjects has read nothing yet. shared names the namespaces whose routes a Rollout of any namespace may edit, or "*".
func NewObjects(ro *v1alpha1.Rollout, shared []string, inputs Inputs) *Objects {
	o := &Objects{rollout: ro, routers: routersOf(ro), shared: shared, inputs: inputs, failures: map[editID]error{}, answers: map[Query]answer{}}
	for edit, err := range plan.Tried[Edit](inputs.Tried) {
		if err != nil {
			o.failures[edit.id()] = err
		}
	}
	return o
}

// Add stores an answer, which may lead to further queries. Single Ingresses, Services and Rollouts are typed, and all else is unstructured.
func (o *Objects) Add(query Query, objects []client.Object, err error) {
	o.answers[query] = answer{objects, err}
}

// Unread returns the queries that are still to be answered. It may repeat one.
func (o *Objects) Unread() []Query {
	found, _ := o.search() // an error shows again where the result is used
	return append(o.UnreadByCheck(), o.unanswered(o.searchLists(), slices.Concat(Recorded(o.rollout), found, o.inputs.Also))...)
}

// UnreadByCheck is the part of Unread that Check needs.
func (o *Objects) UnreadByCheck() (queries []Query) {
	for _, router := range o.routers {
		queries = append(queries, router.reads(o, allStable(o.rollout))...)
	}
	named, _ := o.named()
	return o.unanswered(queries, named)
}

func (o *Objects) unanswered(queries []Query, refs []Ref) []Query {
	for _, ref := range refs {
		queries = append(queries, Query{Ref: ref})
	}
	return slices.DeleteFunc(queries, func(query Query) bool {
		_, answered := o.answers[query]
		return answered || !query.List && !validName(query.Key)
	})
}

// answer returns objects that are not to be changed.
func (o *Objects) answer(query Query) ([]client.Object, error) {
	switch answer, answered := o.answers[query]; {
	case !answered && !query.List && !validName(query.Key):
		return nil, explain(query.Ref, misfitf("no object can have this name"))
	case !answered:
		return nil, explain(query.Ref, errors.New("it has not been read"))
	case meta.IsNoMatchError(answer.err):
		return nil, misfitf("the cluster has no CRD for %s.%s", query.Kind, query.Group())
	case !query.List:
		return answer.objects, explain(query.Ref, answer.err)
	case apierrors.IsNotFound(answer.err):
		return nil, misfitf("the cluster no longer has the CRD for %s", query.Kind)
	default:
		return answer.objects, answer.err
	}
}

// get returns an object as it was read. Its absence is a misfit.
func get[T client.Object](o *Objects, ref Ref) (obj T, _ error) {
	objects, err := o.answer(Query{Ref: ref})
	if err != nil {
		return obj, err
	}
	return objects[0].(T), nil
}

// admit keeps a Rollout from borrowing the fleet's rights to read or redirect another namespace's routes.
func (o *Objects) admit(namespace string) error {
	if namespace == o.rollout.Namespace || slices.Contains(o.shared, namespace) || slices.Contains(o.shared, "*") {
		return nil
	}
	return misfitf("the routes of namespace %q are not shared; an administrator can add it to --shared-route-namespaces", namespace)
}
