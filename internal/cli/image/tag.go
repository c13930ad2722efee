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

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

type tagger struct {
	session
	source                   string
	alias, reference, remove bool
}

// A source is the source fields of a spec tag.
type source struct {
	openshift.TagReference
	// pullSpec is set for an image of a stream.
	pullSpec string
}

func tagCommand(flags *kube.Flags) *cobra.Command {
	var t tagger
	cmd := &cobra.Command{
		Use:   "tag SOURCE [NAMESPACE/]STREAM[:TAG]...",
		Short: "Point tags at an image, creating their streams if need be",
		Long: `Point tags at an image, creating their streams if need be.

A SOURCE that starts with a registry's host is imported. Any other is [NAMESPACE/]STREAM:TAG or STREAM@DIGEST, whose
image is copied as it is now; say --source=docker for a short name on Docker Hub.`,
		Example: `  flotilla image tag registry.example.com/shop/web:1.4 web:staging --scheduled
  flotilla image tag web:staging production/web:live
  flotilla image tag --alias web:1.4 web:latest
  flotilla image tag --delete web:1.3`,
		Args: cobra.MinimumNArgs(1),
	}
	cmd.Flags().StringVar(&t.source, "source", "", "what SOURCE is: docker, istag or isimage (default: by its form)")
	cmd.Flags().BoolVar(&t.alias, "alias", false, "keep following SOURCE, a tag of the same stream")
	cmd.Flags().BoolVar(&t.reference, "reference", false, "record the name as it is written, without asking a registry")
	cmd.Flags().BoolVarP(&t.remove, "delete", "d", false, "remove the given tags")
	return t.bind(cmd, flags, t.run)
}

func (t *tagger) run(ctx context.Context, args []string) error {
	if t.remove {
		return t.each(args, func(to imagetag.Ref) error { return t.delete(ctx, to) })
	}
	if len(args) < 2 {
		return errors.New("name a source and at least one tag")
	}
	source, err := t.resolve(ctx, args[0])
	if err != nil {
		return err
	}
	return t.each(args[1:], func(to imagetag.Ref) error {
		if t.alias && (source.From.Namespace != to.Stream.Namespace || !strings.HasPrefix(source.From.Name, to.Stream.Name+":")) {
			return errors.New("--alias needs a source in the same stream")
		}
		return t.submit(ctx, to.Stream, func(stream *isv1.ImageStream) ([]string, error) {
			tag := imagetag.SpecTag(stream, to.Tag)
			tag.From, tag.Reference, tag.ImportPolicy = source.From.DeepCopy(), source.Reference, source.ImportPolicy
			if tag.From.Namespace == stream.Namespace {
				tag.From.Namespace = ""
			} else if tag.From.Kind == imagetag.KindImage { // the user may read its stream, where the tag's namespace may not
				tag.From, tag.Reference = &corev1.ObjectReference{Kind: imagetag.KindDocker, Name: source.pullSpec}, true
			}
			return []string{to.Tag}, nil
		})
	})
}

// each checks all names before it changes anything.
func (t *tagger) each(args []string, do func(imagetag.Ref) error) error {
	refs := make([]imagetag.Ref, len(args))
	for i, arg := range args {
		var err error
		if refs[i], err = t.parse(arg); err != nil {
			return err
		}
	}
	for _, ref := range refs {
		if err := do(ref); err != nil {
			return err
		}
	}
	return nil
}

// resolve turns the argument into a source.
func (t *tagger) resolve(ctx context.Context, arg string) (source source, err error) {
	t.setPolicy(&source.ImportPolicy)
	switch {
	case !slices.Contains([]string{"", "docker", "istag", "isimage"}, t.source):
		return source, errors.New("--source must be docker, istag or isimage")
	case t.scheduled && t.reference:
		return source, errors.New("a --reference is never imported, so it cannot be --scheduled")
	case t.source == "docker" || t.source == "" && namesRegistry(arg):
		source.From, source.Reference = &corev1.ObjectReference{Kind: imagetag.KindDocker, Name: arg}, t.reference
		return source, nil
	case t.reference || source.ImportPolicy != openshift.TagImportPolicy{}:
		return source, errors.New("--reference, --scheduled, --insecure and --import-mode need a source in a registry")
	}
	name, digest, _ := strings.Cut(arg, "@")
	ref, err := t.parse(name)
	if err != nil {
		return source, err
	}
	if t.alias && digest == "" {
		source.From = &corev1.ObjectReference{Kind: imagetag.KindTag, Namespace: ref.Stream.Namespace, Name: ref.Stream.Name + ":" + ref.Tag}
		return source, nil
	}
	return t.pin(ctx, ref, digest)
}

// pin names the image that a tag has now, so that the copy stays put when the tag moves.
func (t *tagger) pin(ctx context.Context, ref imagetag.Ref, digest string) (source source, err error) {
	var stream isv1.ImageStream
	if err := t.Client.Get(ctx, ref.Stream, &stream); err != nil {
		return source, fmt.Errorf("%w (for an image on Docker Hub, add --source=docker)", err)
	}
	for _, history := range stream.Status.Tags {
		for _, item := range history.Items {
			switch {
			case digest == "" && history.Tag != ref.Tag, digest != "" && item.Image != digest:
			case item.Image == "": // a reference, which has no digest
				source.From, source.Reference = &corev1.ObjectReference{Kind: imagetag.KindDocker, Name: item.DockerImageReference}, true
				return source, nil
			default:
				source.pullSpec = item.DockerImageReference
				source.From = &corev1.ObjectReference{Kind: imagetag.KindImage, Namespace: stream.Namespace, Name: stream.Name + "@" + item.Image}
				return source, nil
			}
		}
	}
	if digest != "" {
		return source, fmt.Errorf("%s has no image %s", ref.Stream, digest)
	}
	return source, fmt.Errorf("%s has no image", ref)
}

// namesRegistry follows docker's rule for telling a host from the first part of a path.
func namesRegistry(arg string) bool {
	first, rest, ok := strings.Cut(arg, "/")
	return ok && (strings.ContainsAny(first, ".:") || first == "localhost" || strings.Contains(rest, "/"))
}

func (t *tagger) delete(ctx context.Context, ref imagetag.Ref) error {
	_, err := imageclient.Edit(ctx, t.Client, ref.Stream, func(stream *isv1.ImageStream) error {
		i := slices.IndexFunc(stream.Spec.Tags, func(tag openshift.TagReference) bool { return tag.Name == ref.Tag })
		if i < 0 {
			return fmt.Errorf("%s is not a tag in the spec of an image stream", ref)
		}
		stream.Spec.Tags = slices.Delete(stream.Spec.Tags, i, i+1)
		return nil
	})
	if err == nil {
		fmt.Fprintf(t.Out, "%s:%s deleted\n", ref.Stream.Name, ref.Tag)
	}
	return err
}
