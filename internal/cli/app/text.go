package app

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
)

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
