package decide

import (
	"slices"
	"strconv"
	"strings"
	"time"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Comparison is a finished comparison, and what went into it.
type Comparison struct {
	*compare.Comparison
	Subject *compare.Subject
	// Target has its revisions resolved, and Types says by position how each source was rendered.
	Target Target
	Types  []string
	Assess Assess
}

// comparedTo returns the part of app's spec that comparisons depend on.
func comparedTo(app *v1alpha1.Application) v1alpha1.ComparedTo {
	to := v1alpha1.ComparedTo{Sources: app.Spec.Sources, Destination: app.Spec.Destination, IgnoreDifferences: app.Spec.IgnoreDifferences}
	if !app.Spec.MultiSource() && app.Spec.Source != nil {
		to.Source = *app.Spec.Source
	}
	return to
}

// Current reports whether app's status is about its present spec.
func Current(app *v1alpha1.Application) bool {
	return equality.Semantic.DeepEqual(comparedTo(app), app.Status.Sync.ComparedTo)
}

// Revisions returns the revisions of app's last comparison, or nil.
func Revisions(app *v1alpha1.Application) []string {
	if sync := app.Status.Sync; sync.Revision != "" && !app.Spec.MultiSource() {
		return []string{sync.Revision}
	}
	return app.Status.Sync.Revisions
}

// setCompared writes c into app's status, apart from the conditions.
func setCompared(app *v1alpha1.Application, c *Comparison, now time.Time) {
	status := &app.Status
	status.Sync = v1alpha1.SyncStatus{Status: c.Status(), ComparedTo: comparedTo(app)}
	if namespaceOutdated(app) {
		status.Sync.Status = v1alpha1.OutOfSync
	}
	status.SourceType, status.SourceTypes = "", nil
	if c.Target.Multi {
		status.Sync.Revisions = c.Target.Revisions
		for _, kind := range c.Types {
			status.SourceTypes = append(status.SourceTypes, v1alpha1.SourceType(kind))
		}
	} else {
		status.Sync.Revision, status.SourceType = c.Target.Revisions[0], v1alpha1.SourceType(c.Types[0])
	}
	status.Resources, status.ResourceHealthSource = c.Subject.Resources(c.Comparison, c.Assess), ""
	status.Summary = summary(c.Items)
	setHealth(app, c.Subject.Health(c.Comparison, status.Resources), now)
}

func setHealth(app *v1alpha1.Application, code v1alpha1.HealthStatusCode, now time.Time) {
	if app.Status.Health.Status != code {
		app.Status.Health = v1alpha1.HealthStatus{Status: code, LastTransitionTime: stamp(now)}
	}
}

// setFailed writes that app could not be compared. Its list of objects stays, as it is what pruning and deletion
// go by. owned holds the live objects, if they could be read, and keeps health current.
func setFailed(app *v1alpha1.Application, owned *Comparison, now time.Time) {
	status := &app.Status
	if !Current(app) {
		status.Sync.Revision, status.Sync.Revisions = "", nil
	}
	status.Sync.Status, status.Sync.ComparedTo = v1alpha1.SyncUnknown, comparedTo(app)
	items := map[apply.Key]compare.Item{}
	if owned != nil {
		for _, item := range owned.Items {
			items[item.Key] = item
		}
	}
	for i := range status.Resources {
		r := &status.Resources[i]
		if !r.Hook {
			r.Status, r.RequiresPruning = v1alpha1.SyncUnknown, false
		}
		if owned != nil && r.Kind != "CustomResourceDefinition" {
			r.Health = items[compare.KeyOf(*r)].Health(owned.Assess)
		}
	}
	if owned == nil || len(status.Resources) == 0 {
		setHealth(app, v1alpha1.HealthUnknown, now)
	} else {
		setHealth(app, owned.Subject.Health(owned.Comparison, status.Resources), now)
	}
}

// StatusInDoubt reports a list of objects that is empty, has just come from a backup, or is cut short and matters now.
func StatusInDoubt(app *v1alpha1.Application, now time.Time) bool {
	young := now.Sub(app.CreationTimestamp.Time) < time.Hour
	return len(app.Status.Resources) == 0 || (young && restored(app)) || (hasCondition(app, conditionTruncated) && argocd.Running(app))
}

// restored reports a status that is older than its Application.
func restored(app *v1alpha1.Application) bool {
	const clockSkew = time.Minute
	at := app.Status.ReconciledAt
	return at != nil && at.Time.Before(app.CreationTimestamp.Add(-clockSkew))
}

// summary takes images from pod templates, since Pods are not cached.
func summary(items []compare.Item) (s v1alpha1.ApplicationSummary) {
	for _, item := range items {
		s.IsAppOfApps = s.IsAppOfApps || (item.Group == v1alpha1.GroupVersion.Group && item.Kind == "Application")
		if item.Live == nil || item.Hook {
			continue
		}
		s.Images = append(s.Images, compare.Images(item.Live)...)
		s.ExternalURLs = append(s.ExternalURLs, Links(item.Live)...)
	}
	slices.Sort(s.Images)
	slices.Sort(s.ExternalURLs)
	s.Images, s.ExternalURLs = slices.Compact(s.Images), slices.Compact(s.ExternalURLs)
	return s
}

// Links returns the URLs at which a live object can be reached, or that its annotations name.
func Links(live *unstructured.Unstructured) (urls []string) {
	for key, link := range live.GetAnnotations() {
		// The UI makes links of these, so no other scheme gets through.
		if strings.HasPrefix(key, "link.argocd.argoproj.io/") && (strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://")) {
			urls = append(urls, link)
		}
	}
	ignoreDefaults, _ := strconv.ParseBool(apply.Annotation(live, "argocd.argoproj.io/ignore-default-links"))
	if kind := live.GroupVersionKind(); kind.Group == networkingv1.GroupName && kind.Kind == "Ingress" && !ignoreDefaults {
		urls = append(urls, ingressURLs(live)...)
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}

func ingressURLs(live *unstructured.Unstructured) (urls []string) {
	var ingress networkingv1.Ingress
	if runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &ingress) != nil {
		return nil
	}
	for _, rule := range ingress.Spec.Rules {
		if rule.Host == "" || rule.HTTP == nil {
			continue
		}
		scheme := "http://"
		if slices.ContainsFunc(ingress.Spec.TLS, func(tls networkingv1.IngressTLS) bool {
			return len(tls.Hosts) == 0 || slices.Contains(tls.Hosts, rule.Host)
		}) {
			scheme = "https://"
		}
		for _, path := range rule.HTTP.Paths {
			urls = append(urls, scheme+rule.Host+strings.TrimSuffix(path.Path, "*"))
		}
	}
	return urls
}
