package source

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/generated"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/limit"
)

const liveTimeout = 30 * time.Second

// live answers a chart's question about the Application's objects.
func (in *inputs) live(question render.Question) (_ []byte, err error) {
	var objects []*unstructured.Unstructured
	if in.Live != nil {
		ctx, cancel := context.WithTimeout(in.ctx, liveTimeout)
		defer cancel()
		if objects, err = in.Live(ctx, question.Object); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrDestination, err)
		}
	}
	if question.Op == render.Deployed {
		return generated.Deployed(question, objects)
	}
	contents := make([]map[string]any, len(objects))
	for i, object := range objects {
		// These change with every write, and a template that copied them would never be in sync.
		contents[i] = object.DeepCopy().Object
		unstructured.RemoveNestedField(contents[i], "metadata", "managedFields")
		unstructured.RemoveNestedField(contents[i], "metadata", "resourceVersion")
		unstructured.RemoveNestedField(contents[i], "metadata", "annotations", "kubectl.kubernetes.io/last-applied-configuration")
	}
	return json.Marshal(contents)
}

// expectOwnValues lets an output outlast its own sync. Rendering again halfway through could pair a certificate that
// has been applied with a new authority.
func (o *output) expectOwnValues() {
	for i, asked := range o.asked {
		if asked.question.Op == render.Deployed {
			o.asked[i].synced = fact{Answer: render.Answer{Data: generated.OnceSynced(asked.question, o.objects)}}.fingerprint()
		}
	}
}

// deployedAsExpected also accepts that the object is gone, since putting it back as it was is the best that can be done.
func (in *inputs) deployedAsExpected(o observation) bool {
	found := in.find(o.question)
	return len(found.Data) == 0 || slices.Contains([]uint64{o.fingerprint, o.synced}, found.fingerprint())
}

// stillDeployed checks an outcome that has waited for its caller, since an old one could overwrite a password.
// Any other object that was looked up may change faster than a chart renders, so that only asks for another render.
func (a *application) stillDeployed(ctx context.Context, o outcome) bool {
	for i, rendered := range o.outputs {
		in := newInputs(ctx, a, i)
		for _, asked := range rendered.asked {
			if asked.question.Op == render.Deployed && (!in.deployedAsExpected(asked) || in.failure != nil) {
				return false
			}
			if asked.question.Op == render.Lookup && !in.holds(asked, true) {
				a.Wake()
			}
		}
	}
	return !errors.Is(o.err, ErrPending)
}

// syncedRelease works out which release the objects belong to that do not say, such as those that Argo CD synced.
func (in *inputs) syncedRelease() (render.Answer, error) {
	synced := in.Synced
	if len(synced.Sources) == 0 || len(synced.Revisions) != len(synced.Sources) || in.isSynced() {
		return render.Answer{Missing: true}, nil
	}
	if in.source >= len(synced.Sources) || slices.ContainsFunc(synced.Sources, func(s v1alpha1.ApplicationSource) bool { return !in.permits(s.RepoURL) }) {
		return render.Answer{}, nil
	}
	request := in.Request
	request.Sources, request.Revisions, request.Synced, request.Hard = synced.Sources, synced.Revisions, Target{}, false
	digest, err := newApplication(in.Renderer, request).release(in.ctx, in.source)
	for _, passing := range []error{ErrUnreachable, ErrDestination, ErrUndiscovered, render.ErrWorker, limit.ErrMemory} {
		if errors.Is(err, passing) {
			return render.Answer{}, fmt.Errorf("rendering revision %s, which was last synced: %w", strings.Join(synced.Revisions, ", "), err)
		}
	}
	return render.Answer{Data: digest}, nil // what can no longer be rendered is another release
}

func (in *inputs) isSynced() bool {
	for i, at := range in.locations {
		if i >= len(in.Synced.Revisions) || at.Revision != in.Synced.Revisions[i] {
			return false
		}
	}
	return equality.Semantic.DeepEqual(in.Sources, in.Synced.Sources)
}

func (a *application) release(ctx context.Context, source int) ([]byte, error) {
	if _, err := a.resolve(ctx); err != nil {
		return nil, err
	}
	a.session.PassCredentials = a.Sources[source].Helm != nil && a.Sources[source].Helm.PassCredentials
	in := newInputs(ctx, a, source)
	job, err := a.plan(ctx, a.Sources[source], in.ask)
	var objects [][]byte
	if err == nil && job.Type == v1alpha1.SourceTypeHelm {
		job.ReleaseOnly = true
		objects, err = a.pool.Run(ctx, job, in.ask)
	}
	if in.failure != nil {
		return nil, in.failure
	}
	return slices.Concat(objects...), err
}
