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

// takeImages gives the tags of a stream that was moved or restored the images that they had before.
func (p *pass) takeImages() {
	restored := len(p.Status.Tags)+len(p.Status.Imports) == 0 && p.Stream.Annotations[imagetag.AnnotationImages] != ""
	if !restored && p.Stream.Annotations[imagetag.AnnotationExported] == "" || problems(p.Stream) != "" {
		return
	}
	images, _ := imagetag.ExportedTags(p.Stream) // problems reports the error
	if len(images) > 0 && !p.markExport() {
		images = nil
	}
	var noted map[string]imagetag.Exported
	if restored && json.Unmarshal([]byte(p.Stream.Annotations[imagetag.AnnotationImages]), &noted) == nil {
		images = noted
	}
	if len(images) == 0 {
		return
	}
	p.seed(images)
	if _, ok := noted[incomplete]; ok {
		p.holdUnnoted()
	}
	stream := *p.Stream
	stream.Status = *p.Status.DeepCopy()
	p.Stream = &stream
}

// holdUnnoted leaves the tags whose images were lost without any, as their sources may have moved on.
func (p *pass) holdUnnoted() {
	const message = "the backup had no room for every tag's image: ask for the present one with `flotilla image import` or `flotilla image tag`"
	for _, t := range tagsOf(p.Stream) {
		if t.scheduled || t.remote == nil && t.copy == nil || p.Status.Import(t.name) != nil {
			continue
		}
		if p.recordImport(t); t.name == isv1.RepositoryTag {
			p.streamCondition(isv1.ConditionRepositoryListed, metav1.ConditionFalse, reasonNotRestored, message)
		} else {
			p.failed(t.name, Failure{reasonNotRestored, message})
		}
	}
}

// holdsUnnoted reports whether anything still waits so, which the next restore has to know.
func (p *pass) holdsUnnoted() bool {
	return slices.ContainsFunc(p.Status.Conditions, func(c metav1.Condition) bool { return c.Reason == reasonNotRestored }) ||
		slices.ContainsFunc(p.Status.Tags, func(h openshift.NamedTagEventList) bool {
			return len(h.Conditions) > 0 && h.Conditions[0].Reason == reasonNotRestored
		})
}

// markExport reports whether the export is new, so that applying the same file again moves no tag back.
func (p *pass) markExport() bool {
	return meta.SetStatusCondition(&p.Status.Conditions, metav1.Condition{
		Type: isv1.ConditionExportTaken, Status: metav1.ConditionTrue, Reason: "Converted", LastTransitionTime: p.stamp(),
		Message: fmt.Sprintf("The tags began with the images of export %.6x", sha256.Sum256([]byte(p.Stream.Annotations[imagetag.AnnotationExported]))),
	})
}

// noteImages leaves out a tag that has yet to get the image of its source, which a restore should then ask for.
func (p *pass) noteImages(tags []tag) {
	specs, _ := imagetag.SpecTags(p.Stream)
	pending := map[string]bool{}
	for _, t := range tags {
		record := p.Status.Import(t.name)
		pending[t.name] = record == nil || record.Source != t.source() || record.Failures > 0 && !t.scheduled
	}
	noted, size := map[string]imagetag.Exported{}, 0
	for _, history := range p.Status.Tags {
		note := imagetag.Exported{Image: p.Status.Image(history.Tag), From: imagetag.SourceName(p.Stream, specs, history.Tag)}
		if note.Image == "" || pending[history.Tag] {
			continue
		}
		if size += len(history.Tag) + len(note.Image) + len(note.From); size <= maxNote {
			noted[history.Tag] = note
		}
	}
	if size > maxNote || p.holdsUnnoted() {
		noted[incomplete] = imagetag.Exported{}
	}
	if p.Images = ""; len(noted) > 0 {
		text, _ := json.Marshal(noted) // plain data
		p.Images = string(text)
	}
}

// seed points tags at images, as if they had just been imported.
func (p *pass) seed(exported map[string]imagetag.Exported) {
	specs, _ := imagetag.SpecTags(p.Stream)
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(exported)), func(name string) bool {
		return !imagetag.ValidTag(name) || exported[name].Image == "" || exported[name].From != imagetag.SourceName(p.Stream, specs, name)
	})
	if repository := p.Stream.Spec.DockerImageRepository; repository != "" {
		specs = withFound(specs, repository, names)
	}
	tags := parseTags(p.Stream, specs)
	for _, name := range names {
		p.point(name, exported[name].Image, imagetag.Digest(exported[name].Image))
		if i := slices.IndexFunc(tags, func(t tag) bool { return t.name == name }); i >= 0 {
			p.recordImport(tags[i])
		}
	}
}

// recordImport keeps a tag from being due.
func (p *pass) recordImport(t tag) {
	p.Status.Imports = append(slices.DeleteFunc(p.Status.Imports, func(record isv1.Import) bool { return record.Tag == t.name }), isv1.Import{
		Tag: t.name, Source: t.source(), Request: p.requests[t.name], Generation: t.generation,
		Time: new(metav1.NewMicroTime(p.now.Truncate(time.Microsecond))),
	})
}
