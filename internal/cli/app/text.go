package app

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/cli/kube"
)

// progress prints a line whenever something's state differs from the last that it printed.
type progress struct {
	out   io.Writer
	shown map[string]string
	err   error
}

func newProgress(out io.Writer) *progress { return &progress{out: out, shown: map[string]string{}} }

func (p *progress) show(subject, state string) {
	if p.shown[subject] != state && p.err == nil {
		p.shown[subject] = state
		_, p.err = fmt.Fprintf(p.out, "%s  %s  %s\n", time.Now().Format(time.TimeOnly), kube.OneLine(subject), kube.OneLine(state))
	}
}

func (p *progress) operation(state *v1alpha1.OperationState) error {
	if state == nil {
		return nil
	}
	for _, step := range cmp.Or(state.SyncResult, &v1alpha1.SyncOperationResult{}).Resources {
		subject, outcome := objectName(step.Kind, step.Namespace, step.Name), cmp.Or(string(step.Status), string(step.HookPhase))
		if step.HookType != "" {
			subject, outcome = fmt.Sprintf("%s hook %s", step.SyncPhase, subject), string(step.HookPhase)
		}
		p.show(subject, withMessage(outcome, step.Message))
	}
	p.show("Operation", withMessage(state.Phase, state.Message))
	return p.err
}

// status leaves out the objects that have been well all along.
func (p *progress) status(app *v1alpha1.Application) error {
	for _, r := range app.Status.Resources {
		subject := "Health of " + objectName(r.Kind, r.Namespace, r.Name)
		if r.Health != nil && !r.Hook && (r.Health.Status != v1alpha1.HealthHealthy || p.shown[subject] != "") {
			p.show(subject, withMessage(r.Health.Status, r.Health.Message))
		}
	}
	for _, condition := range app.Status.Conditions {
		p.show(condition.Message, "("+string(condition.Type)+")")
	}
	p.show("Application", syncOf(app)+", "+healthOf(app))
	return p.err
}

var commitHash = regexp.MustCompile(`^[0-9a-f]{40}$`)

// revisions shortens the singular or the plural field of a status.
func revisions(one string, many []string) string {
	if len(many) == 0 {
		many = []string{one}
	}
	short := make([]string, len(many))
	for i, revision := range many {
		if short[i] = revision; commitHash.MatchString(revision) {
			short[i] = revision[:7]
		}
	}
	return strings.Join(short, ",")
}

func describeSource(source v1alpha1.ApplicationSource) string {
	where := cmp.Or(source.Chart, source.Path, "$"+source.Ref)
	return fmt.Sprintf("%s %s at %s", argocd.RedactURLs(source.RepoURL), where, cmp.Or(source.TargetRevision, "HEAD"))
}

func describeDestination(destination v1alpha1.ApplicationDestination) string {
	cluster := cmp.Or(destination.Name, destination.Server)
	if cluster == v1alpha1.InClusterServer {
		cluster = v1alpha1.InClusterName
	}
	return strings.TrimSuffix(cluster+"/"+destination.Namespace, "/")
}

func describePolicy(spec *v1alpha1.ApplicationSpec) string {
	auto := spec.AutoSync()
	if auto == nil {
		return "manual"
	}
	policy := "automated"
	if auto.Prune {
		policy += ",prune"
	}
	if auto.SelfHeal {
		policy += ",self-heal"
	}
	return policy
}

func describeInitiator(by v1alpha1.OperationInitiator) string {
	if by.Automated {
		return "automated"
	}
	return cmp.Or(by.Username, "unknown")
}

func objectName(kind, namespace, name string) string {
	return kind + " " + strings.TrimPrefix(namespace+"/"+name, "/")
}

func syncOf(app *v1alpha1.Application) string {
	return string(cmp.Or(app.Status.Sync.Status, v1alpha1.SyncUnknown))
}

func healthOf(app *v1alpha1.Application) string {
	return string(cmp.Or(app.Status.Health.Status, v1alpha1.HealthUnknown))
}

// withMessage joins a state and its reason, if there is one.
func withMessage[T ~string](state T, message string) string {
	if message == "" {
		return string(state)
	}
	return string(state) + ": " + message
}
