package decide

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// takeExport gives the tags the images that they had where the stream came from, as if they had just been imported. It
// does so once for each export, so that applying the same file again moves no tag back.
func (p *pass) takeExport() {
	exported, _ := imagetag.ExportedTags(p.Stream) // problems reports the error
	if len(exported) == 0 {
		return
	}
	message := fmt.Sprintf("The tags began with the images of export %.6x", sha256.Sum256([]byte(p.Stream.Annotations[imagetag.AnnotationExported])))
	if taken := meta.FindStatusCondition(p.Status.Conditions, isv1.ConditionExportTaken); taken != nil && taken.Message == message || problems(p.Stream) != "" {
		return
	}
	meta.SetStatusCondition(&p.Status.Conditions, metav1.Condition{
		Type: isv1.ConditionExportTaken, Status: metav1.ConditionTrue, Reason: "Converted", Message: message, LastTransitionTime: p.stamp(),
	})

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
			p.Status.Imports = append(slices.DeleteFunc(p.Status.Imports, func(record isv1.Import) bool { return record.Tag == name }), isv1.Import{
				Tag: name, Source: tags[i].source(), Request: p.requests[name], Generation: tags[i].generation,
				Time: new(metav1.NewMicroTime(p.now.Truncate(time.Microsecond))),
			})
		}
	}
	stream := *p.Stream
	stream.Status = *p.Status.DeepCopy()
	p.Stream = &stream
}
