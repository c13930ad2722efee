// Package imagetag names the tags of ImageStreams, and reads the annotations about them on streams and on workloads.
package imagetag

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	openshift "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
)

// The kinds that a trigger or a tag can refer to.
const (
	KindTag    = "ImageStreamTag"
	KindImage  = "ImageStreamImage"
	KindDocker = "DockerImage"
)

var tagPattern = regexp.MustCompile(`^\w[\w.-]{0,127}$`)

// Ref names one tag of one stream.
type Ref struct {
	Stream types.NamespacedName
	Tag    string
}

func (r Ref) String() string { return r.Stream.String() + ":" + r.Tag }

// ValidTag reports whether a registry would take name as a tag.
func ValidTag(name string) bool { return tagPattern.MatchString(name) }

// Parse reads the source of a trigger in the given namespace. The old kinds that name a whole stream mean its default tag.
func Parse(from corev1.ObjectReference, namespace string) (Ref, error) {
	stream, tag, tagged := strings.Cut(from.Name, ":")
	switch from.Kind {
	case "", KindTag:
	case "ImageStream", "ImageRepository":
		if !tagged {
			tag = openshift.DefaultImageTag
		}
	default:
		return Ref{}, fmt.Errorf("kind must be %s, not %q", KindTag, from.Kind)
	}
	key, err := StreamKey(cmp.Or(from.Namespace, namespace), stream)
	if err != nil || !ValidTag(tag) {
		return Ref{}, cmp.Or(err, fmt.Errorf("name must be STREAM:TAG, not %q", from.Name))
	}
	return Ref{Stream: key, Tag: tag}, nil
}

// StreamKey checks that a stream can have this namespace and name.
func StreamKey(namespace, name string) (types.NamespacedName, error) {
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return types.NamespacedName{}, fmt.Errorf("%q cannot be a namespace", namespace)
	}
	if len(validation.IsDNS1123Subdomain(name)) > 0 {
		return types.NamespacedName{}, fmt.Errorf("%q cannot be the name of an image stream", name)
	}
	return types.NamespacedName{Namespace: namespace, Name: name}, nil
}

// Unsupported says what a stream asks for that no lookup does, or returns "".
func Unsupported(stream *isv1.ImageStream) string {
	if stream.Spec.LookupPolicy.Local {
		return "spec.lookupPolicy.local is not supported: use an image trigger to put a tag's image into a workload"
	}
	return ""
}
