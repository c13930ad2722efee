package imagetag

import (
	"encoding/json"
	"fmt"
	"strings"

	openshift "github.com/openshift/api/image/v1"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
)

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
