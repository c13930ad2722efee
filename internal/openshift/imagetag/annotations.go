package imagetag

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	openshift "github.com/openshift/api/image/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
)

// AnnotationAdded holds a JSON list of the spec tags that got their source through Change. Applying a manifest replaces
// the whole of spec.tags, and these must outlive that.
const AnnotationAdded = "flotilla.dev/added-tags"

func added(stream *isv1.ImageStream) (tags []openshift.TagReference, err error) {
	if text := stream.Annotations[AnnotationAdded]; text != "" && json.Unmarshal([]byte(text), &tags) != nil {
		return nil, fmt.Errorf("metadata.annotations[%s]: must be a JSON list of tags", AnnotationAdded)
	}
	return tags, nil
}

// SpecTags returns the tags of the spec, with the added ones that it gives no source.
func SpecTags(stream *isv1.ImageStream) ([]openshift.TagReference, error) {
	tags := slices.Clone(stream.Spec.Tags)
	kept, err := added(stream)
	for _, tag := range kept {
		if i := index(tags, tag.Name); i < 0 {
			tags = append(tags, tag)
		} else if tags[i].From == nil {
			tags[i] = tag
		}
	}
	return tags, err
}

// Refreshed returns AnnotationAdded with what others have made of its tags in the spec, and whether that is a change.
func Refreshed(stream *isv1.ImageStream) (value string, changed bool) {
	before := stream.Annotations[AnnotationAdded]
	tags, err := SpecTags(stream)
	if before == "" || err != nil || len(stream.Spec.Unreadable) > 0 {
		return before, false
	}
	value = encodeAdded(stream, tags, tags)
	return value, value != before
}

// encodeAdded lists those of the tags that are noted already, or had no source before.
func encodeAdded(stream *isv1.ImageStream, before, tags []openshift.TagReference) string {
	noted, _ := added(stream) // SpecTags has read it
	tags = slices.DeleteFunc(slices.Clone(tags), func(tag openshift.TagReference) bool {
		i := index(before, tag.Name)
		return tag.From == nil || i >= 0 && before[i].From != nil && index(noted, tag.Name) < 0
	})
	if len(tags) == 0 {
		return ""
	}
	text, _ := json.Marshal(tags) // plain data
	return string(text)
}

func index(tags []openshift.TagReference, name string) int {
	return slices.IndexFunc(tags, func(tag openshift.TagReference) bool { return tag.Name == name })
}

// ErrUnreadable is for a stream that has to be mended by hand first.
var ErrUnreadable = errors.New("cannot edit the image stream")

// Change edits a stream in memory. change sees the added tags in the spec, and what it adds or removes is recorded.
func Change(stream *isv1.ImageStream, change func(*isv1.ImageStream) error) error {
	before, err := SpecTags(stream)
	if err != nil {
		return fmt.Errorf("%w %s/%s: %w", ErrUnreadable, stream.Namespace, stream.Name, err)
	}
	stream.Spec.Tags = slices.Clone(before)
	if err := change(stream); err != nil {
		return err
	}
	if value := encodeAdded(stream, before, stream.Spec.Tags); value == "" {
		delete(stream.Annotations, AnnotationAdded)
	} else {
		metav1.SetMetaDataAnnotation(&stream.ObjectMeta, AnnotationAdded, value)
	}
	return nil
}

// SpecTag returns the spec's tag of that name, which it adds if need be.
func SpecTag(stream *isv1.ImageStream, name string) *openshift.TagReference {
	i := index(stream.Spec.Tags, name)
	if i < 0 {
		i = len(stream.Spec.Tags)
		stream.Spec.Tags = append(stream.Spec.Tags, openshift.TagReference{
			Name:            name,
			ReferencePolicy: openshift.TagReferencePolicy{Type: openshift.SourceTagReferencePolicy},
		})
	}
	return &stream.Spec.Tags[i]
}

// AnnotationExported holds a JSON object from tag to Exported. A stream's status stays behind when it is moved, and its
// registry's tags may have moved on since they were imported.
const AnnotationExported = "flotilla.dev/exported-tags"

// AnnotationImages has the same form. The controller keeps it up to date, as a backup is restored without its status.
const AnnotationImages = "flotilla.dev/images"

// Exported is a tag as it was in the cluster that its stream came from.
type Exported struct {
	Image string `json:"image"`
	// From is its source then. The image does not stand for another source.
	From string `json:"from,omitempty"`
}

// ExportedTags reads AnnotationExported.
func ExportedTags(stream *isv1.ImageStream) (tags map[string]Exported, err error) {
	if text := stream.Annotations[AnnotationExported]; text != "" && json.Unmarshal([]byte(text), &tags) != nil {
		return nil, fmt.Errorf("metadata.annotations[%s]: must be a JSON object from tag to image", AnnotationExported)
	}
	return tags, nil
}

// SourceName names where a tag of the stream comes from, given its SpecTags.
func SourceName(stream *isv1.ImageStream, specs []openshift.TagReference, tag string) string {
	if i := index(specs, tag); i >= 0 && specs[i].From != nil {
		return specs[i].From.Name
	}
	return stream.Spec.DockerImageRepository
}

// Digest returns the digest that a pull spec is pinned to, or "".
func Digest(pullSpec string) string {
	_, digest, _ := strings.Cut(pullSpec, "@")
	return digest
}
