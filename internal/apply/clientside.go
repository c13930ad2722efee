package apply

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ErrNoPatch means that two states of an object could not be merged, as when a list item lacks its key.
var ErrNoPatch = errors.New("cannot compute a patch")

// Strict returns an Applier whose writes fail on unknown or duplicate fields.
func (a Applier) Strict() Applier {
	return Applier{client: client.WithFieldValidation(a.client, "Strict")}
}

// Recorded returns a copy of desired that carries itself in kubectl's last-applied annotation.
func Recorded(desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	obj := portable(desired)
	delete(section(section(obj.Object, "metadata"), "annotations"), corev1.LastAppliedConfigAnnotation)
	record, err := obj.MarshalJSON()
	if err != nil {
		return nil, err
	}
	Annotate(obj, corev1.LastAppliedConfigAnnotation, string(record))
	return obj, nil
}

// LastApplied returns what was last applied to live on the client side, or nil.
func LastApplied(live *unstructured.Unstructured) *unstructured.Unstructured {
	var last map[string]any
	if kjson.Unmarshal([]byte(Annotation(live, corev1.LastAppliedConfigAnnotation)), &last) != nil || last == nil {
		return nil
	}
	return &unstructured.Unstructured{Object: last}
}

// Merge is a client-side apply, like kubectl's: it sets desired's fields on live and removes those that only
// last has, which may be nil. It makes no request if nothing would change, and fails if live is out of date.
func (a Applier) Merge(ctx context.Context, last, desired, live *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if last == nil {
		last = &unstructured.Unstructured{Object: map[string]any{}}
	}
	kind, data, err := threeWayPatch(portable(last), portable(desired), live)
	if err != nil {
		if KeyOf(live).GroupKind() == corev1.SchemeGroupVersion.WithKind("Secret").GroupKind() {
			return nil, ErrNoPatch
		}
		return nil, fmt.Errorf("%w: %w", ErrNoPatch, err)
	}
	var patch map[string]any
	if err := kjson.Unmarshal(data, &patch); err != nil || len(patch) == 0 {
		return live, err
	}
	section(patch, "metadata")["resourceVersion"] = live.GetResourceVersion()
	if data, err = json.Marshal(patch); err != nil {
		return nil, err
	}
	return a.patch(ctx, live, client.RawPatch(kind, data))
}

func threeWayPatch(last, desired, live *unstructured.Unstructured) (types.PatchType, []byte, error) {
	typed, err := scheme.Scheme.New(desired.GroupVersionKind())
	builtIn := err == nil
	if !builtIn {
		keepFinalizers(last, desired, live)
	}
	var docs [3][]byte
	for i, obj := range []*unstructured.Unstructured{last, desired, live} {
		if docs[i], err = json.Marshal(obj.Object); err != nil {
			return "", nil, err
		}
	}
	if builtIn {
		schema, err := strategicpatch.NewPatchMetaFromStruct(typed)
		if err != nil {
			return "", nil, err
		}
		// A server newer than our types has fields that they lack: those take the plain merge below.
		if patch, err := strategicpatch.CreateThreeWayMergePatch(docs[0], docs[1], docs[2], schema, true); err == nil {
			return types.StrategicMergePatchType, patch, nil
		}
	}
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch(docs[0], docs[1], docs[2])
	return types.MergePatchType, patch, err
}

// keepFinalizers adds to desired the finalizers that controllers put on live. A merge patch replaces lists whole.
func keepFinalizers(last, desired, live *unstructured.Unstructured) {
	wanted, dropped := desired.GetFinalizers(), last.GetFinalizers()
	if len(wanted)+len(dropped) == 0 {
		return
	}
	kept := slices.DeleteFunc(live.GetFinalizers(), func(f string) bool {
		return slices.Contains(dropped, f) && !slices.Contains(wanted, f)
	})
	for _, f := range wanted {
		if !slices.Contains(kept, f) {
			kept = append(kept, f)
		}
	}
	desired.SetFinalizers(kept)
}

// Migrate hands the fields that the managers in from wrote on the client side to the server-side manager to,
// so that its next Apply can remove them. It makes no request if they own nothing.
func (a Applier) Migrate(ctx context.Context, live *unstructured.Unstructured, to string, from ...string) (*unstructured.Unstructured, error) {
	patch, err := csaupgrade.UpgradeManagedFieldsPatch(live, sets.New(from...), to)
	if err != nil || patch == nil {
		return live, err
	}
	return a.patch(ctx, live, client.RawPatch(types.JSONPatchType, patch))
}

// PatchMetadata merges fields into the metadata of live, unless live has changed since it was read.
func (a Applier) PatchMetadata(ctx context.Context, live *unstructured.Unstructured, fields map[string]any) (*unstructured.Unstructured, error) {
	metadata := map[string]any{"resourceVersion": live.GetResourceVersion()}
	for name, value := range fields {
		metadata[name] = value
	}
	patch, err := json.Marshal(map[string]any{"metadata": metadata})
	if err != nil {
		return nil, err
	}
	return a.patch(ctx, live, client.RawPatch(types.MergePatchType, patch))
}

func (a Applier) patch(ctx context.Context, live *unstructured.Unstructured, patch client.Patch) (*unstructured.Unstructured, error) {
	obj := &unstructured.Unstructured{}
	obj.SetGroupVersionKind(live.GroupVersionKind())
	obj.SetNamespace(live.GetNamespace())
	obj.SetName(live.GetName())
	return answer(obj, a.client.Patch(ctx, obj, patch))
}
