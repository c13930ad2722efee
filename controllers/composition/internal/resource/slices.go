package resource

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

const (
	sliceBytes = 512 << 10
	// sliceEntries keeps a slice storable even if every entry has an error in its status.
	sliceEntries = 250

	// unappliedAnnotation marks the tombstone of an entry that was not on record as applied.
	unappliedAnnotation = "flotilla.dev/unapplied"
	// Eno would delete whatever has such a tombstone's name, so the tombstone also disables reconciliation.
	// ownSwitchAnnotation keeps the value that the entry itself had, which is the one that counts here.
	ownSwitchAnnotation = "flotilla.dev/disable-reconciliation"
)

// Slices packs the output into slices, with a tombstone for all that the slices in force may have applied
// and the output lacks. They are named for their contents, so storing them twice stores them once.
func (o *Output) Slices(composition, uuid string, inForce []*enov1.ResourceSlice) []*enov1.ResourceSlice {
	var manifests []enov1.Manifest
	for _, manifest := range o.manifests {
		manifests = append(manifests, enov1.Manifest{Manifest: manifest})
	}
	for _, slice := range inForce {
		for _, entry := range Entries([]*enov1.ResourceSlice{slice}) {
			// To delete a slice is, under Eno, to have its resources forgotten.
			forgotten := slice.DeletionTimestamp != nil && entry.State.Reconciled
			if _, kept := o.index[entry.Key]; !kept && !entry.State.Deleted && !forgotten {
				manifests = append(manifests, enov1.Manifest{Manifest: entry.tombstoneManifest(), Deleted: true})
			}
		}
	}

	var slices []*enov1.ResourceSlice
	for len(manifests) > 0 {
		n := fitting(manifests)
		slice := &enov1.ResourceSlice{Spec: enov1.ResourceSliceSpec{SynthesisUUID: uuid, Resources: manifests[:n]}}
		slice.Name = sliceName(composition, slice.Spec)
		slices, manifests = append(slices, slice), manifests[n:]
	}
	return slices
}

// tombstoneManifest returns what is stored for an entry that has left the output, and starts with an empty state.
func (e *Entry) tombstoneManifest() string {
	var obj unstructured.Unstructured
	// Other faults show again in the tombstone, and keep it from deleting anything.
	faulty := e.Fault != nil && !errors.Is(e.Fault, errDuplicate)
	if e.Tombstone || faulty || e.Applied() || obj.UnmarshalJSON([]byte(e.manifest)) != nil {
		return e.manifest
	}
	apply.Annotate(&obj, unappliedAnnotation, "true")
	apply.Annotate(&obj, ownSwitchAnnotation, e.annotations["disable-reconciliation"])
	apply.Annotate(&obj, enov1.Prefix+"disable-reconciliation", "true")
	text, _ := json.Marshal(obj.Object) // it came from JSON
	return string(text)
}

// fitting returns how many of the manifests go into the next slice: at least one.
func fitting(manifests []enov1.Manifest) int {
	size := 0
	for i, m := range manifests {
		if size += storedSize(m.Manifest); i > 0 && size > sliceBytes || i == sliceEntries {
			return i
		}
	}
	return len(manifests)
}

// storedSize counts the escapes that a manifest gains as a string within JSON.
func storedSize(manifest string) int {
	quoted, _ := json.Marshal(manifest) // a string always encodes
	return len(quoted)
}

func sliceName(composition string, spec enov1.ResourceSliceSpec) string {
	parts := []string{spec.SynthesisUUID}
	for _, m := range spec.Resources {
		parts = append(parts, strconv.FormatBool(m.Deleted), m.Manifest)
	}
	stem := strings.TrimRight(composition[:min(len(composition), 240)], ".-")
	sum := sha256.Sum256([]byte(strings.Join(parts, "\n")))
	return fmt.Sprintf("%s-%x", stem, sum[:6])
}
