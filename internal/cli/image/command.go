// Package image is `flotilla image`, which stands in for `oc tag` and `oc import-image`.
package image

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	openshift "github.com/openshift/api/image/v1"
	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	isv1 "github.com/flotilla-dev/flotilla/api/imagestreams/v1"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
	"github.com/flotilla-dev/flotilla/internal/openshift/imageclient"
	"github.com/flotilla-dev/flotilla/internal/openshift/imagetag"
)

// Command returns `flotilla image` and its verbs.
func Command(flags *kube.Flags) *cobra.Command {
	cmd := &cobra.Command{Use: "image", Short: "Move and import the tags of ImageStreams"}
	cmd.AddCommand(tagCommand(flags), importCommand(flags))
	return cmd
}

// session is what both verbs share.
type session struct {
	scheduled, insecure bool
	importMode          string
	timeout             time.Duration

	cmd *cobra.Command
	// Target has only the user's namespace, as a command may be about several streams.
	kube.Target[*isv1.ImageStream]
}

func (s *session) bind(cmd *cobra.Command, flags *kube.Flags, run func(context.Context, []string) error) *cobra.Command {
	s.cmd = cmd
	cmd.Flags().BoolVar(&s.scheduled, "scheduled", false, "import the image again at intervals")
	cmd.Flags().BoolVar(&s.insecure, "insecure", false, "allow plain HTTP, and any certificate")
	cmd.Flags().StringVar(&s.importMode, "import-mode", "", "Legacy pins one platform of a multi-platform image, PreserveOriginal all")
	cmd.Flags().DurationVar(&s.timeout, "timeout", 2*time.Minute, "how long to wait for the image (0 is for ever)")
	cmd.ValidArgsFunction = flags.CompleteNames(isv1.GroupVersion.WithResource("imagestreams"))
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		if !slices.Contains([]string{"", "Legacy", "PreserveOriginal"}, s.importMode) {
			return errors.New("--import-mode must be Legacy or PreserveOriginal")
		}
		if s.Target, err = kube.Connect[*isv1.ImageStream](cmd, flags, isv1.AddToScheme); err != nil {
			return err
		}
		return kube.WithRemedy(run(cmd.Context(), args))
	}
	return cmd
}

// parse reads [NAMESPACE/]STREAM[:TAG].
func (s *session) parse(arg string) (imagetag.Ref, error) {
	from := corev1.ObjectReference{Kind: "ImageStream", Name: arg}
	if namespace, name, ok := strings.Cut(arg, "/"); ok {
		from.Namespace, from.Name = namespace, name
	}
	return imagetag.Parse(from, s.Key.Namespace)
}

// setPolicy changes only what the user gave a flag for.
func (s *session) setPolicy(policy *openshift.TagImportPolicy) {
	if s.cmd.Flags().Changed("scheduled") {
		policy.Scheduled = s.scheduled
	}
	if s.cmd.Flags().Changed("insecure") {
		policy.Insecure = s.insecure
	}
	policy.ImportMode = cmp.Or(openshift.ImportModeType(s.importMode), policy.ImportMode)
}

// submit changes a stream, asks for the tags that change returns to be resolved, and prints the outcome.
func (s *session) submit(ctx context.Context, key client.ObjectKey, change func(*isv1.ImageStream) (tags []string, err error)) error {
	var tags []string
	var before isv1.ImageStreamStatus
	id := strings.ToLower(rand.Text()[:10])
	written, err := imageclient.Edit(ctx, s.Client, key, func(stream *isv1.ImageStream) (err error) {
		before = stream.Status
		if tags, err = change(stream); err != nil {
			return err
		}
		return request(stream, tags, id)
	})
	if err != nil {
		return err
	}
	return kube.Target[*isv1.ImageStream]{Client: s.Client, Key: key}.Follow(ctx, s.timeout, func(stream *isv1.ImageStream) (bool, error) {
		if stream.Status.ObservedGeneration < written.Generation {
			return false, nil
		}
		if invalid := meta.FindStatusCondition(stream.Status.Conditions, isv1.ConditionInvalidSpec); invalid != nil {
			return false, errors.New(invalid.Message)
		}
		answered, ok := outcome(stream, tags, id, &before)
		if !ok {
			return false, nil
		}
		return true, report(s.Out, stream, answered)
	})
}

// request drops the entries that have been served, so that the annotation stays small.
func request(stream *isv1.ImageStream, tags []string, id string) error {
	earlier, err := stream.Requests()
	if err != nil {
		return err
	}
	requests := map[string]string{}
	for tag, text := range earlier {
		if record := stream.Status.Import(tag); record != nil && record.Request != text {
			requests[tag] = text
		}
	}
	for _, tag := range tags {
		requests[tag] = id
	}
	text, err := json.Marshal(requests)
	metav1.SetMetaDataAnnotation(&stream.ObjectMeta, isv1.AnnotationImport, string(text))
	return err
}

// outcome returns the tags to report once all have been tried, with the tags that a listed repository added.
func outcome(stream *isv1.ImageStream, tags []string, id string, before *isv1.ImageStreamStatus) (answered []string, ok bool) {
	status := &stream.Status
	if list := status.Import(isv1.RepositoryTag); list != nil && slices.Contains(tags, isv1.RepositoryTag) {
		// The repository's tags that were asked for may be gone from it.
		tags = slices.DeleteFunc(slices.Clone(tags), func(tag string) bool { return status.Import(tag) == nil && before.Import(tag) != nil })
		for _, tag := range list.Found {
			if status.Import(tag) == nil {
				return nil, false
			}
			answered = append(answered, tag)
		}
	}
	for _, tag := range tags {
		record, earlier := status.Import(tag), before.Import(tag)
		// A later request for the same tag may have replaced ours, and serves as well.
		if record == nil || record.Request != id && (record.Request == "" || earlier == nil || record.Request == earlier.Request || pending(stream, tag)) {
			return nil, false
		}
		answered = append(answered, tag)
	}
	slices.Sort(answered)
	return slices.Compact(answered), true
}

func pending(stream *isv1.ImageStream, tag string) bool {
	requests, _ := stream.Requests() // a malformed annotation ends the wait as InvalidSpec
	return requests[tag] != "" && requests[tag] != stream.Status.Import(tag).Request
}

func report(out io.Writer, stream *isv1.ImageStream, tags []string) error {
	var errs []error
	for _, tag := range tags {
		history := stream.Status.Tag(tag)
		switch listed := meta.FindStatusCondition(stream.Status.Conditions, isv1.ConditionRepositoryListed); {
		case tag == isv1.RepositoryTag && listed != nil:
			errs = append(errs, errors.New(listed.Message))
		case history == nil:
		case len(history.Conditions) > 0:
			errs = append(errs, fmt.Errorf("%s:%s: %s", stream.Name, tag, history.Conditions[0].Message))
		default:
			fmt.Fprintf(out, "%s:%s is %s\n", stream.Name, tag, stream.Status.Image(tag))
		}
	}
	if len(errs) > 0 {
		return &kube.ExitError{Code: kube.ExitDegraded, Err: errors.Join(errs...)}
	}
	return nil
}
