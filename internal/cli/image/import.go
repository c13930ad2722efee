package image

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	openshift "github.com/openshift/api/image/v1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

type importer struct {
	session
	from         string
	all, confirm bool
}

func importCommand(flags *kube.Flags) *cobra.Command {
	var i importer
	cmd := &cobra.Command{
		Use:   "import [NAMESPACE/]STREAM[:TAG]",
		Short: "Ask the registry now what a tag stands for",
		Example: `  flotilla image import web:staging
  flotilla image import web:1.4 --from registry.example.com/shop/web:1.4 --confirm
  flotilla image import web --all`,
		Args: cobra.ExactArgs(1),
	}
	cmd.Flags().StringVar(&i.from, "from", "", "image to import or, with --all, repository")
	cmd.Flags().BoolVar(&i.all, "all", false, "import every tag that comes from a registry")
	cmd.Flags().BoolVar(&i.confirm, "confirm", false, "allow --from to create the stream or replace a source")
	return i.bind(cmd, flags, i.run)
}

func (i *importer) run(ctx context.Context, args []string) error {
	ref, err := i.parse(args[0])
	if err != nil {
		return err
	}
	if i.all && strings.Contains(args[0], ":") {
		return errors.New("give either a tag or --all")
	}
	return i.submit(ctx, ref.Stream, func(stream *isv1.ImageStream) ([]string, error) {
		switch {
		case stream.ResourceVersion == "" && (i.from == "" || !i.confirm):
			return nil, fmt.Errorf("there is no image stream %s: create it with --from and --confirm", ref.Stream)
		case i.all:
			return i.allTags(stream)
		}
		return i.oneTag(stream, ref.Tag)
	})
}

func (i *importer) oneTag(stream *isv1.ImageStream, name string) ([]string, error) {
	inSpec := slices.ContainsFunc(stream.Spec.Tags, func(tag openshift.TagReference) bool { return tag.Name == name && tag.From != nil })
	from := i.from
	if from == "" && !inSpec {
		if stream.Spec.DockerImageRepository == "" {
			return nil, fmt.Errorf("%s:%s has no source: give one with --from", stream.Name, name)
		}
		from = stream.Spec.DockerImageRepository + ":" + name
	}
	tag := imagetag.SpecTag(stream, name)
	if from != "" {
		if inSpec && tag.From.Name != from && !i.confirm {
			return nil, fmt.Errorf("%s:%s comes from %s: add --confirm to replace that", stream.Name, name, tag.From.Name)
		}
		tag.From, tag.Reference = &corev1.ObjectReference{Kind: imagetag.KindDocker, Name: from}, false
	}
	if !imported(*tag) {
		return nil, fmt.Errorf("%s:%s is not imported from a registry: it points at %s", stream.Name, name, tag.From.Name)
	}
	i.setPolicy(&tag.ImportPolicy)
	return []string{name}, nil
}

func (i *importer) allTags(stream *isv1.ImageStream) (tags []string, err error) {
	spec := &stream.Spec
	if i.from != "" && i.from != spec.DockerImageRepository {
		if spec.DockerImageRepository != "" && !i.confirm {
			return nil, fmt.Errorf("%s comes from %s: add --confirm to replace that", stream.Name, spec.DockerImageRepository)
		}
		spec.DockerImageRepository = i.from
	}
	if spec.DockerImageRepository != "" {
		if i.scheduled || i.importMode != "" {
			return nil, errors.New("--scheduled and --import-mode are set tag by tag, not for a repository")
		}
		if i.insecure {
			metav1.SetMetaDataAnnotation(&stream.ObjectMeta, openshift.InsecureRepositoryAnnotation, "true")
		}
		tags = append(tags, isv1.RepositoryTag)
		if list := stream.Status.Import(isv1.RepositoryTag); list != nil {
			tags = append(tags, list.Found...)
		}
	}
	for n, tag := range spec.Tags {
		if imported(tag) {
			i.setPolicy(&spec.Tags[n].ImportPolicy)
			tags = append(tags, tag.Name)
		} else if tag.From != nil { // asking for a copy would move it
			tags = slices.DeleteFunc(tags, func(name string) bool { return name == tag.Name })
		}
	}
	if len(tags) == 0 {
		return nil, fmt.Errorf("no tag of %s comes from a registry", stream.Name)
	}
	return tags, nil
}

func imported(tag openshift.TagReference) bool {
	return tag.From != nil && tag.From.Kind == imagetag.KindDocker && !tag.Reference
}
