package decide

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	openshift "github.com/openshift/api/image/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

const (
	// maxNote leaves room among a stream's annotations.
	maxNote = 64 << 10
	// incomplete is a key, and no tag's name, in a note that lacks the images of some tags.
	incomplete = "..."
	// reasonNotRestored is the failure of such a tag after a restore.
	reasonNotRestored = "NotRestored"
)

// restore lets the images of tags outlast a move or a backup.
type restore struct{ *decision }

// takeImages gives the tags of a stream that was moved or restored the images that they had before.
func (r restore) takeImages() {
	restored := len(r.Status.Tags)+len(r.Status.Imports) == 0 && r.Stream.Annotations[imagetag.AnnotationImages] != ""
	if !restored && r.Stream.Annotations[imagetag.AnnotationExported] == "" || problems(r.Stream) != "" {
		return
	}
	images, _ := imagetag.ExportedTags(r.Stream) // problems reports the error
	if len(images) > 0 && !r.markExport() {
		images = nil
	}
	var noted map[string]imagetag.Exported
	if restored && json.Unmarshal([]byte(r.Stream.Annotations[imagetag.AnnotationImages]), &noted) == nil {
		images = noted
	}
	if len(images) == 0 {
		return
	}
	r.setImages(images)
	if _, ok := noted[incomplete]; ok {
		r.markNotRestored()
	}
	stream := *r.Stream
	stream.Status = *r.Status.DeepCopy()
	r.Stream = &stream
}

// markNotRestored leaves the tags whose images were lost without any, as their sources may have moved on.
func (r restore) markNotRestored() {
	const message = "the backup had no room for every tag's image: ask for the present one with `flotilla image import` or `flotilla image tag`"
	for _, t := range tagsOf(r.Stream) {
		if t.scheduled || t.remote == nil && t.copy == nil || r.Status.Import(t.name) != nil {
			continue
		}
		if r.recordImport(t); t.name == isv1.RepositoryTag {
			r.setCondition(isv1.ConditionRepositoryListed, metav1.ConditionFalse, reasonNotRestored, message)
		} else {
			r.setFailure(t.name, Failure{reasonNotRestored, message})
		}
	}
}

// anyNotRestored reports whether anything still waits so, which the next restore has to know.
func (r restore) anyNotRestored() bool {
	return slices.ContainsFunc(r.Status.Conditions, func(c metav1.Condition) bool { return c.Reason == reasonNotRestored }) ||
		slices.ContainsFunc(r.Status.Tags, func(h openshift.NamedTagEventList) bool {
			return len(h.Conditions) > 0 && h.Conditions[0].Reason == reasonNotRestored
		})
}

// markExport reports whether the export is new, so that applying the same file again moves no tag back.
func (r restore) markExport() bool {
	return meta.SetStatusCondition(&r.Status.Conditions, metav1.Condition{
		Type: isv1.ConditionExportTaken, Status: metav1.ConditionTrue, Reason: "Converted", LastTransitionTime: r.stamp(),
		Message: fmt.Sprintf("The tags began with the images of export %.6x", sha256.Sum256([]byte(r.Stream.Annotations[imagetag.AnnotationExported]))),
	})
}

// noteImages returns the value of imagetag.AnnotationImages. It leaves out a tag that has yet to get the image of its source,
// which a restore should then ask for.
func (r restore) noteImages(tags []tag) string {
	specs, _ := imagetag.SpecTags(r.Stream)
	pending := map[string]bool{}
	for _, t := range tags {
		record := r.Status.Import(t.name)
		pending[t.name] = record == nil || record.Source != t.source() || record.Failures > 0 && !t.scheduled
	}
	noted, size := map[string]imagetag.Exported{}, 0
	for _, history := range r.Status.Tags {
		note := imagetag.Exported{Image: r.Status.Image(history.Tag), From: imagetag.SourceName(r.Stream, specs, history.Tag)}
		if note.Image == "" || pending[history.Tag] {
			continue
		}
		if size += len(history.Tag) + len(note.Image) + len(note.From); size <= maxNote {
			noted[history.Tag] = note
		}
	}
	if size > maxNote || r.anyNotRestored() {
		noted[incomplete] = imagetag.Exported{}
	}
	if len(noted) == 0 {
		return ""
	}
	text, _ := json.Marshal(noted) // plain data
	return string(text)
}

// setImages points tags at images, as if they had just been imported.
func (r restore) setImages(exported map[string]imagetag.Exported) {
	specs, _ := imagetag.SpecTags(r.Stream)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(exported)), func(name string) bool {
		return !imagetag.ValidTag(name) || exported[name].Image == "" || exported[name].From != imagetag.SourceName(r.Stream, specs, name)
	})
	if repository := r.Stream.Spec.DockerImageRepository; repository != "" {
		specs = withFound(specs, repository, names)
	}
	tags := parseTags(r.Stream, specs)
	for _, name := range names {
		r.setImage(name, exported[name].Image, imagetag.Digest(exported[name].Image))
		if i := slices.IndexFunc(tags, func(t tag) bool { return t.name == name }); i >= 0 {
			r.recordImport(tags[i])
		}
	}
}

// recordImport keeps a tag from being due.
func (r restore) recordImport(t tag) {
	r.Status.Imports = append(slices.DeleteFunc(r.Status.Imports, func(record isv1.Import) bool { return record.Tag == t.name }), isv1.Import{
		Tag: t.name, Source: t.source(), Request: r.requests[t.name], Generation: t.generation,
		Time: new(metav1.NewMicroTime(r.now.Truncate(time.Microsecond))),
	})
}
