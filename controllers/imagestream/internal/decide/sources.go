package decide

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	openshift "github.com/openshift/api/image/v1"
	corev1 "k8s.io/api/core/v1"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// tag is a tag of the spec or of its repository, with its source understood.
type tag struct {
	name       string
	generation *int64
	scheduled  bool

	// One of these is set.
	invalid   error
	follows   string // a tag of the same stream
	reference string // a pull spec to record as it is written
	copy      *Copy
	remote    *Remote
}

// Remote is what to ask a registry for.
type Remote struct {
	Name      string // of an image or, with List, of a repository
	List      bool
	Insecure  bool
	KeepIndex bool // pin a multi-platform image as a whole
	OS, Arch  string
}

// Copy is an image of another stream, or an earlier one of this stream. It has a tag or a digest.
type Copy struct {
	imagetag.Ref
	Digest string
}

// From returns the image that the copy names. The stream may be nil.
func (c Copy) From(stream *isv1.ImageStream) Result {
	for _, history := range cmp.Or(stream, &isv1.ImageStream{}).Status.Tags {
		for _, item := range history.Items {
			if history.Tag == c.Tag || c.Digest != "" && item.Image == c.Digest {
				return Result{PullSpec: item.DockerImageReference, Digest: item.Image}
			}
		}
	}
	return Result{Failure: &Failure{"NotFound", fmt.Sprintf("%s has no image", c)}}
}

func (c Copy) String() string {
	if c.Digest != "" {
		return c.Stream.String() + "@" + c.Digest
	}
	return c.Ref.String()
}

// source is stored in Import.Source: a change to this text would import every tag again.
func (t tag) source() string {
	switch {
	case t.follows != "":
		return "follow " + t.follows
	case t.reference != "":
		return "reference " + t.reference
	case t.copy != nil:
		return "copy " + t.copy.String()
	case t.remote == nil:
		return "invalid"
	}
	text := "import " + t.remote.Name
	if t.remote.Insecure {
		text += " insecure"
	}
	if t.remote.KeepIndex {
		text += " whole"
	} else if t.remote.OS != "" || t.remote.Arch != "" {
		text += " " + t.remote.OS + "/" + t.remote.Arch
	}
	return text
}

// tagsOf returns the tags that have a source, after the entry for the repository if there is one.
func tagsOf(stream *isv1.ImageStream) []tag {
	var tags []tag
	specs, _ := imagetag.SpecTags(stream) // problems reports the error
	if repository := stream.Spec.DockerImageRepository; repository != "" {
		list := tag{name: isv1.RepositoryTag, remote: &Remote{Name: repository, List: true, Insecure: insecure(stream)}}
		tags = append(tags, list)
		if last := stream.Status.Import(list.name); last != nil && last.Source == list.source() {
			specs = withFound(specs, repository, last.Found)
		}
	}
	return append(tags, parseTags(stream, specs)...)
}

func parseTags(stream *isv1.ImageStream, specs []openshift.TagReference) (tags []tag) {
	for _, spec := range specs {
		if spec.From != nil {
			t := tag{name: spec.Name, generation: spec.Generation}
			t.invalid = t.parse(stream, spec)
			tags = append(tags, t)
		}
	}
	return tags
}

// withFound gives a repository's tags a source, unless the spec has one for them.
func withFound(specs []openshift.TagReference, repository string, found []string) []openshift.TagReference {
	for _, name := range found {
		i := slices.IndexFunc(specs, func(spec openshift.TagReference) bool { return spec.Name == name })
		if i < 0 {
			i, specs = len(specs), append(specs, openshift.TagReference{Name: name})
		}
		specs[i].From = cmp.Or(specs[i].From, &corev1.ObjectReference{Kind: imagetag.KindDocker, Name: repository + ":" + name})
	}
	return specs
}

func insecure(stream *isv1.ImageStream) bool {
	return stream.Annotations[openshift.InsecureRepositoryAnnotation] == "true"
}

func (t *tag) parse(stream *isv1.ImageStream, spec openshift.TagReference) error {
	from, policy := *spec.From, spec.ImportPolicy
	switch {
	case strings.TrimSpace(from.Name) == "":
		return errors.New("from.name is required")
	case !slices.Contains([]openshift.ImportModeType{"", openshift.ImportModeLegacy, openshift.ImportModePreserveOriginal}, policy.ImportMode):
		return fmt.Errorf("importPolicy.importMode must be Legacy or PreserveOriginal, not %q", policy.ImportMode)
	case !slices.Contains([]openshift.TagReferencePolicyType{"", openshift.SourceTagReferencePolicy, openshift.LocalTagReferencePolicy}, spec.ReferencePolicy.Type):
		return fmt.Errorf("referencePolicy.type must be Source or Local, not %q", spec.ReferencePolicy.Type)
	case policy.Scheduled && (from.Kind != imagetag.KindDocker || spec.Reference):
		return errors.New("importPolicy.scheduled needs a DockerImage that is not a reference")
	case from.Kind != imagetag.KindDocker:
		return t.parseLocal(stream, from)
	case spec.Reference:
		t.reference = from.Name
		return nil
	}
	t.scheduled = policy.Scheduled && !strings.Contains(from.Name, "@")
	t.remote = &Remote{
		Name:      from.Name,
		Insecure:  policy.Insecure || insecure(stream),
		KeepIndex: policy.ImportMode == openshift.ImportModePreserveOriginal,
		OS:        stream.Annotations[openshift.ImporterPreferOSAnnotation],
		Arch:      stream.Annotations[openshift.ImporterPreferArchAnnotation],
	}
	return nil
}

// parseLocal reads a source inside the cluster. One that names no stream means its own.
func (t *tag) parseLocal(stream *isv1.ImageStream, from corev1.ObjectReference) error {
	separator, known := map[string]string{"": ":", imagetag.KindTag: ":", imagetag.KindImage: "@"}[from.Kind]
	if !known {
		return fmt.Errorf("from.kind must be DockerImage, ImageStreamTag or ImageStreamImage, not %q", from.Kind)
	}
	name, rest, found := strings.Cut(from.Name, separator)
	if !found {
		name, rest = stream.Name, from.Name
	}
	key, err := imagetag.StreamKey(cmp.Or(from.Namespace, stream.Namespace), name)
	switch {
	case err != nil:
		return fmt.Errorf("from: %w", err)
	case from.Kind == imagetag.KindImage && rest != "":
		t.copy = &Copy{Ref: imagetag.Ref{Stream: key}, Digest: rest}
	case !imagetag.ValidTag(rest):
		return fmt.Errorf("from.name must be TAG, STREAM:TAG or STREAM@DIGEST, not %q", from.Name)
	case key.Namespace == stream.Namespace && key.Name == stream.Name:
		t.follows = rest
	default:
		t.copy = &Copy{Ref: imagetag.Ref{Stream: key, Tag: rest}}
	}
	return nil
}

// problems names what keeps the whole stream from being served. A bad source affects only its own tag.
func problems(stream *isv1.ImageStream) string {
	found := slices.Clone(stream.Spec.Unreadable)
	if _, err := stream.Requests(); err != nil {
		found = append(found, err.Error())
	}
	if _, err := imagetag.ExportedTags(stream); err != nil {
		found = append(found, err.Error())
	}
	specs, err := imagetag.SpecTags(stream)
	if err != nil {
		found = append(found, err.Error())
	}
	seen := map[string]bool{}
	for i, spec := range specs {
		if !imagetag.ValidTag(spec.Name) || seen[spec.Name] {
			found = append(found, fmt.Sprintf("spec.tags[%d].name: %q is not a tag's name, or is repeated", i, spec.Name))
		}
		seen[spec.Name] = true
	}
	return strings.Join(found[:min(len(found), 10)], "; ")
}
