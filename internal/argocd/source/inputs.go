package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
)

// Limits on what one render may ask for. A small repository can unfold into any number of paths.
const (
	maxQuestions = 100_000
	maxRemotes   = 100
)

// inputs answers the questions of one source's render.
type inputs struct {
	*application
	ctx      context.Context
	source   int
	trees    map[render.Origin]*repository.Node
	resolved map[render.Origin]string
	// fetched holds the answers that took a request, so that a render that starts again gets them at once.
	fetched map[render.Question]fact
	remotes int
	asked   map[render.Question]uint64
	// failure is the first input that could not be had. Unlike a missing file, it says nothing about the source.
	failure error
}

// fact is an answer with its file's content still unread.
type fact struct {
	render.Answer
	content *repository.Blob
}

func newInputs(ctx context.Context, a *application, source int) *inputs {
	return &inputs{
		application: a, ctx: ctx, source: source, trees: map[render.Origin]*repository.Node{}, resolved: map[render.Origin]string{},
		fetched: map[render.Question]fact{}, asked: map[render.Question]uint64{},
	}
}

func (in *inputs) ask(question render.Question) render.Answer {
	room := question.MaxBytes
	question.MaxBytes = 0
	if in.failure == nil && len(in.asked) >= maxQuestions {
		in.failure = fmt.Errorf("the source reads more than %d files and folders", maxQuestions)
	}
	found := in.find(question)
	if in.failure == nil && room > 0 && found.size() > room {
		in.asked[question] = found.fingerprint()
		return render.Answer{TooLarge: true}
	}
	if in.failure == nil && found.content != nil {
		found.Data, in.failure = found.content.Bytes()
	}
	if in.failure != nil {
		return render.Answer{Err: in.failure.Error()}
	}
	in.asked[question] = found.fingerprint()
	return found.Answer
}

// observations lists the questions asked, local ones first: a remote one may be obsolete once those have changed.
func (in *inputs) observations() []observation {
	all := make([]observation, 0, len(in.asked))
	for _, remote := range []bool{false, true} {
		for question, fingerprint := range in.asked {
			if remote == (remoteURL(question) != "") {
				all = append(all, observation{question: question, fingerprint: fingerprint})
			}
		}
	}
	return all
}

// unchanged asks a past render's questions again. At the same revisions no file of a tree is looked at.
func (in *inputs) unchanged(asked []observation, sameRevisions bool) bool {
	return !slices.ContainsFunc(asked, func(o observation) bool { return !in.holds(o, sameRevisions) || in.failure != nil })
}

func (in *inputs) holds(o observation, sameRevisions bool) bool {
	switch url := remoteURL(o.question); o.question.Op {
	case render.SyncedRelease: // it is about objects that a sync would mark, which shows in what is deployed
		return true
	case render.Deployed:
		return in.deployedAsExpected(o)
	case render.Stat, render.Read, render.Variable, render.Download:
		if sameRevisions && (o.question.Op != render.Download || in.pinned()) {
			return url == "" || in.permits(url)
		}
	}
	return in.find(o.question).fingerprint() == o.fingerprint
}

// pinned reports whether any lookup will do, as for an operation, which stays with what it began with.
func (in *inputs) pinned() bool { return in.Since.IsZero() }

func (f fact) size() int64 {
	if f.content != nil {
		return f.content.Size()
	}
	return int64(len(f.Data))
}

func remoteURL(question render.Question) string {
	if question.Op == render.Download {
		return question.Name
	}
	return question.Origin.URL
}

func (f fact) fingerprint() uint64 {
	hash := xxhash.New()
	if f.content != nil {
		_, _ = hash.Write(f.content.Digest[:])
	} else {
		_, _ = hash.Write(f.Data)
	}
	_, _ = fmt.Fprint(hash, f.Missing, f.Dir, len(f.Path), f.Path, f.Err, f.KubeVersion, f.APIVersions)
	for _, entry := range f.Entries {
		_, _ = fmt.Fprintf(hash, "/%d/%s", entry.Type, entry.Name)
	}
	return hash.Sum64()
}

func (in *inputs) find(question render.Question) (found fact) {
	if in.failure != nil {
		return found
	}
	switch question.Op {
	case render.Variable:
		found.Data = []byte(in.variable(question.Name))
	case render.Stat, render.Read:
		var root *repository.Node
		if root, in.failure = in.tree(question.Origin); in.failure == nil {
			found, in.failure = look(root, question)
		}
	default:
		var known bool
		if found, known = in.fetched[question]; !known {
			found, in.failure = in.fetch(question)
			in.fetched[question] = found
		}
	}
	return found
}

func (in *inputs) fetch(question render.Question) (found fact, err error) {
	switch question.Op {
	case render.Cluster:
		if in.Cluster != nil {
			found.KubeVersion, found.APIVersions, err = in.Cluster(in.ctx)
			found.APIVersions = slices.Sorted(slices.Values(found.APIVersions))
		}
	case render.Undiscovered:
		err = fmt.Errorf("%w: the chart asks for a kind of %s", ErrUndiscovered, question.Name)
	case render.Download:
		found.content = new(repository.Blob)
		if _, err = in.admit(question.Name); err == nil {
			*found.content, err = in.session.Download(in.ctx, question.Name)
		}
	case render.Lookup, render.Deployed:
		found.Data, err = in.live(question)
	case render.SyncedRelease:
		found.Answer, err = in.syncedRelease()
	}
	return found, err
}

func look(root *repository.Node, question render.Question) (found fact, _ error) {
	node, resolved, err := root.Find(question.Name)
	switch {
	case errors.Is(err, repository.ErrStorage):
		return found, err
	case errors.Is(err, fs.ErrNotExist):
		found.Missing = true
	case err != nil:
		found.Err = err.Error()
	case question.Op == render.Stat:
		found.Path, found.Dir = resolved, node.Type.IsDir()
	case node.Type.IsDir():
		found.Dir = true
		for _, name := range node.Names() {
			found.Entries = append(found.Entries, render.Entry{Name: name, Type: node.Children[name].Type})
		}
	default:
		found.content = &node.Content
	}
	return found, nil
}

func (in *inputs) variable(name string) string {
	source, revision := in.Sources[in.source], in.locations[in.source].Revision
	return map[string]string{
		"ARGOCD_APP_NAME":                   in.App,
		"ARGOCD_APP_NAMESPACE":              in.Namespace,
		"ARGOCD_APP_PROJECT_NAME":           in.Project,
		"ARGOCD_APP_REVISION":               revision,
		"ARGOCD_APP_REVISION_SHORT":         revision[:min(len(revision), 7)],
		"ARGOCD_APP_REVISION_SHORT_8":       revision[:min(len(revision), 8)],
		"ARGOCD_APP_SOURCE_REPO_URL":        source.RepoURL,
		"ARGOCD_APP_SOURCE_PATH":            source.Path,
		"ARGOCD_APP_SOURCE_TARGET_REVISION": source.TargetRevision,
	}[name]
}
