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
)

// observeInputs follows the inputs' metadata, so their contents are never cached. If one cannot be read,
// the revisions last seen stand: that must not look as if it had gone.
func (v *visit) observeInputs(ctx context.Context) error {
	if v.Synthesizer == nil {
		return nil
	}
	for _, ref := range v.Synthesizer.Spec.Refs {
		input := &metav1.PartialObjectMetadata{}
		found, err := v.readInput(ctx, ref, input, v.track)
		if err != nil {
			v.Inputs = v.Composition.Status.InputRevisions
			return err
		}
		if found {
			v.Inputs = append(v.Inputs, decide.RevisionOf(ref.Key, input))
		}
	}
	return nil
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

// readInputs reads the live inputs into one line of compact JSON, which some synthesizers search with sed.
func (v *visit) readInputs(ctx context.Context) (stdin []byte, revisions []enov1.InputRevision, err error) {
	list := resourceList{
		TypeMeta:       metav1.TypeMeta{APIVersion: "config.kubernetes.io/v1", Kind: "ResourceList"},
		Items:          []*unstructured.Unstructured{},
		FunctionConfig: functionConfig{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"}},
	}
	live := func(ctx context.Context, key client.ObjectKey, into client.Object) error {
		return v.client.Get(ctx, key, into)
	}
	for _, ref := range v.Synthesizer.Spec.Refs {
		if ref.Optional {
			list.FunctionConfig.OptionalRefs = append(list.FunctionConfig.OptionalRefs, ref.Key)
		}
		input := &unstructured.Unstructured{}
		if found, err := v.readInput(ctx, ref, input, live); err != nil {
			return nil, nil, err
		} else if !found {
			continue
		}
		revisions = append(revisions, decide.RevisionOf(ref.Key, input))
		if err := unstructured.SetNestedField(input.Object, ref.Key, "metadata", "annotations", enov1.Prefix+"input-key"); err != nil {
			return nil, nil, err
		}
		list.Items = append(list.Items, input)
	}
	stdin, err = json.Marshal(list)
	return append(stdin, '\n'), revisions, err
}

type getter func(context.Context, client.ObjectKey, client.Object) error

func (v *visit) readInput(ctx context.Context, ref enov1.Ref, into client.Object, get getter) (found bool, err error) {
	key, _ := decide.Bound(v.Composition, ref)
	if key.Name == "" {
		return false, nil
	}
	versions := slices.DeleteFunc([]string{ref.Resource.Version}, func(version string) bool { return version == "" })
	mapping, err := v.client.RESTMapper().RESTMapping(schema.GroupKind{Group: ref.Resource.Group, Kind: ref.Resource.Kind}, versions...)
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
