package composition

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/controllers/composition/internal/decide"
	"github.com/flotilla-dev/flotilla/internal/eno/executor"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// trackInputs follows the inputs' metadata, so their contents are never cached. If one cannot be read,
// the revisions last seen stand: that must not look as if it had gone.
func (r *reconciler) trackInputs(ctx context.Context, o *decide.Observed) (revisions []enov1.InputRevision, _ error) {
	for _, ref := range o.Synthesizer.Spec.Refs {
		input := &metav1.PartialObjectMetadata{}
		if found, err := r.readInput(ctx, o.Composition, ref, input, r.track); err != nil {
			return o.Composition.Status.InputRevisions, err
		} else if found {
			revisions = append(revisions, decide.RevisionOf(ref.Key, input))
		}
	}
	return revisions, nil
}

// resourceList is a synthesizer's standard input.
type resourceList struct {
	metav1.TypeMeta `json:",inline"`
	Items           []*unstructured.Unstructured `json:"items"`
	FunctionConfig  functionConfig               `json:"functionConfig"`
}

type functionConfig struct {
	metav1.TypeMeta `json:",inline"`
	OptionalRefs    []string `json:"optionalRefs,omitempty"`
}

// readStdin reads the live inputs into one line of compact JSON, which some synthesizers search with sed.
func (r *reconciler) readStdin(ctx context.Context, o *decide.Observed) error {
	list := resourceList{
		TypeMeta:       metav1.TypeMeta{APIVersion: "config.kubernetes.io/v1", Kind: "ResourceList"},
		Items:          []*unstructured.Unstructured{},
		FunctionConfig: functionConfig{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}},
	}
	live := func(ctx context.Context, key client.ObjectKey, into client.Object) error {
		return r.client.Get(ctx, key, into)
	}
	for _, ref := range o.Synthesizer.Spec.Refs {
		if ref.Optional {
			list.FunctionConfig.OptionalRefs = append(list.FunctionConfig.OptionalRefs, ref.Key)
		}
		input := &unstructured.Unstructured{}
		if found, err := r.readInput(ctx, o.Composition, ref, input, live); err != nil {
			return err
		} else if !found {
			continue
		}
		o.StdinRevisions = append(o.StdinRevisions, decide.RevisionOf(ref.Key, input))
		apply.Annotate(input, enov1.Prefix+"input-key", ref.Key)
		list.Items = append(list.Items, input)
	}
	line, err := json.Marshal(list)
	packed, tooLarge := executor.Pack(append(line, '\n'))
	o.Stdin, o.StdinTooLarge = map[string][]byte{executor.InputKey: packed}, tooLarge
	return err
}

type getter func(context.Context, client.ObjectKey, client.Object) error

func (r *reconciler) readInput(ctx context.Context, comp *enov1.Composition, ref enov1.Ref, into client.Object, get getter) (found bool, err error) {
	key, _ := decide.Bound(comp, ref)
	if key.Name == "" {
		return false, nil
	}
	versions := slices.DeleteFunc([]string{ref.Resource.Version}, func(version string) bool { return version == "" })
	mapping, err := r.client.RESTMapper().RESTMapping(schema.GroupKind{Group: ref.Resource.Group, Kind: ref.Resource.Kind}, versions...)
	if err != nil {
		return false, fmt.Errorf("input %q: %w", ref.Key, err)
	}
	if mapping.Scope.Name() == meta.RESTScopeNameRoot {
		key.Namespace = ""
	} else if key.Namespace == "" {
		return false, nil
	}
	into.GetObjectKind().SetGroupVersionKind(mapping.GroupVersionKind)
	if err = get(ctx, key, into); err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("input %q: %w", ref.Key, err)
	}
	return err == nil, nil
}
