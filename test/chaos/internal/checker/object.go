package checker

import (
	"encoding/json"
	"regexp"
	"strings"
)

const (
	slotLabel      = "flotilla.dev/slot"
	rootAnnotation = "flotilla.dev/root"
	hashLabel      = "rollouts-pod-template-hash"
)

// An object holds the fields, of any kind, that the checks read.
type object struct {
	Kind     string
	Metadata struct {
		Namespace, Name, UID, ResourceVersion string
		Labels, Annotations                   map[string]string
		OwnerReferences                       []struct{ Kind string }
	}
	Spec struct {
		Replicas int
		Strategy struct {
			Canary, RollingParams struct {
				MaxUnavailable int
				Steps          []step
			}
		}
	}
	Status struct {
		Phase, StableRS, CurrentPodHash                string
		AvailableReplicas, Succeeded, CurrentStepIndex int
		Abort, ControllerPause                         bool
		PauseConditions                                []struct{}
		OperationState                                 struct{ Operation mention }
	}
	// Operation is a sync that a user has asked for.
	Operation mention

	release mention
}

type step struct {
	SetWeight                   *int
	Pause, Analysis, Experiment *struct{}
}

// A mention is the first release that a piece of JSON names.
type mention string

var releaseName = regexp.MustCompile(`release-\d+`)

func (m *mention) UnmarshalJSON(data []byte) error {
	*m = mention(releaseName.Find(data))
	return nil
}

func decodeObject(data []byte) (*object, error) {
	var o object
	var content struct{ Spec, Data mention }
	if err := json.Unmarshal(data, &content); err != nil {
		return nil, err
	}
	o.release = max(content.Spec, content.Data)
	return &o, json.Unmarshal(data, &o)
}

// over fills in a reply that holds only metadata, as to a patch of a label, from the version before it.
func (o *object) over(before *object) *object {
	if o == nil || before == nil || o.Kind != "PartialObjectMetadata" {
		return o
	}
	whole := *before
	whole.Metadata = o.Metadata
	return &whole
}

func (o *object) version() uint64 { return parseVersion(o.Metadata.ResourceVersion) }

// role tells apart the children of one kind that a release has.
func (o *object) role() string {
	if _, hook, ok := strings.Cut(o.Metadata.Name, "-hook-"); ok {
		return hook
	}
	for _, owner := range o.Metadata.OwnerReferences {
		if owner.Kind == "Experiment" {
			return "experiment"
		}
	}
	return ""
}

func (o *object) succeeded() bool {
	return o.Status.Phase == "Succeeded" || o.Status.Phase == "Successful" || o.Status.Succeeded > 0
}

// serving counts a set's pods that are available and are not about to go.
func (o *object) serving() int { return min(o.Spec.Replicas, o.Status.AvailableReplicas) }
