package source

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// failureLife keeps an endless template from taking a worker on every reconcile, yet retries one that only ran out of
// time on a busy node.
const failureLife = 3 * time.Minute

type cacheKey [sha256.Size]byte

func keyOf(parts ...any) cacheKey {
	encoded, _ := json.Marshal(parts) // all of them came from JSON
	return sha256.Sum256(encoded)
}

// output is a finished render of one source, with everything that it asked. It is never changed.
type output struct {
	app     string
	tool    v1alpha1.SourceType
	objects [][]byte
	err     error
	begun   time.Time
	asked   []observation
	at      cacheKey                 // the revisions at which the answers were last found to hold
	remotes map[render.Origin]string // and those of the dependencies and remote bases
}

type observation struct {
	question    render.Question
	fingerprint uint64
	// synced is the answer to expect once the output has been synced, for a question about what is deployed.
	synced uint64
}

// reusable returns a kept output whose questions all still get the same answers.
func (a *application) reusable(ctx context.Context, kept []*output, source int) (*output, error) {
	at := keyOf(a.locations)
	for _, sameRevisions := range []bool{true, false} {
		for _, o := range kept {
			expired := a.Hard && o.begun.Before(a.Since) || o.err != nil && time.Since(o.begun) > failureLife
			if expired || sameRevisions != (o.at == at) {
				continue
			}
			in := newInputs(ctx, a, source)
			same := sameRevisions && !in.moved(o.remotes)
			if !in.unchanged(o.asked, same) {
				if errors.Is(in.failure, ErrDestination) { // a new render would have to ask too
					return nil, in.failure
				}
				continue
			}
			if same {
				return o, nil
			}
			moved := *o
			moved.at, moved.remotes = at, in.resolved
			return &moved, nil
		}
	}
	return nil, nil
}

// keep also holds on to one older output, since an operation may still be at an earlier revision than the refreshes.
func (a *application) keep(key cacheKey, newest *output, kept []*output) {
	outputs := []*output{newest}
	if i := slices.IndexFunc(kept, func(o *output) bool { return o.at != newest.at && !o.begun.Equal(newest.begun) }); i >= 0 && !a.Hard {
		outputs = append(outputs, kept[i])
	}
	cost := 0
	for _, o := range outputs {
		cost += 256 + 256*len(o.asked)
		for _, object := range o.objects {
			cost += 24 + len(object)
		}
	}
	a.outputs.Put(key, outputs, int64(cost))
}

// Unaffected returns the Applications whose last renders read none of the changed files. It is a guess, since it
// follows no links: it may decide whom to refresh first, but not whom to leave out.
func (r *Renderer) Unaffected(changed []string) map[string]bool {
	files, folders := map[string]bool{}, map[string]bool{}
	for _, name := range changed {
		files[name] = true
		for ; name != path.Dir(name); name = path.Dir(name) {
			folders[path.Dir(name)] = true
		}
	}
	touches := func(o observation) bool {
		q := o.question
		return files[q.Name] || q.Op == render.Read && folders[q.Name] || q.Op == render.Variable && strings.Contains(q.Name, "APP_REVISION")
	}
	unaffected := map[string]bool{}
	for _, outputs := range r.outputs.Values() {
		newest := outputs[0]
		others, seen := unaffected[newest.app]
		unaffected[newest.app] = (others || !seen) && len(changed) > 0 && newest.err == nil && !slices.ContainsFunc(newest.asked, touches)
	}
	return unaffected
}
