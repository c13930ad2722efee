// Package health judges whether a deployed object works: by a user's script in Lua or CEL, a built-in rule, or the
// catalog of custom resources, in that order.
package health

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/confine"
)

// Status is how well an object works.
type Status string

// The statuses, from best to worst.
const (
	Healthy     Status = "Healthy"
	Suspended   Status = "Suspended"
	Progressing Status = "Progressing"
	Missing     Status = "Missing"
	Degraded    Status = "Degraded"
	Unknown     Status = "Unknown"
)

const (
	hookFinalizer = "argocd.argoproj.io/hook-finalizer"
	// maxMessage keeps an Application's status small, though an operator may report a whole stack trace.
	maxMessage = 512
)

var bestToWorst = []Status{Healthy, Suspended, Progressing, Missing, Degraded, Unknown}

// A verdict is a status and its reason.
type verdict struct {
	Status  Status
	Message string
}

func (s Status) because(format string, args ...any) verdict {
	return verdict{Status: s, Message: fmt.Sprintf(format, args...)}
}

// Rules judges objects. It is safe for concurrent use.
type Rules struct {
	scripts *scripts
	catalog *catalog
	pool    *confine.Pool
}

// NewRules takes scripts from the data of argocd-cm and from a folder laid out as <group>/<Kind>/health.lua or
// health.cel. Either may be empty. Rules are read and compiled at their first use.
func NewRules(config map[string]string, folder string) *Rules {
	return &Rules{scripts: newScripts(config, folder), catalog: newCatalog(catalogText)}
}

// Confine has users' scripts run by a pool, and not in this process. It must come before the rules are used.
func (r *Rules) Confine(pool *confine.Pool) { r.pool = pool }

// Assess judges a whole object. It reports false when no rule applies.
func (r *Rules) Assess(obj *unstructured.Unstructured) (v1alpha1.HealthStatus, bool) {
	// A hook is held back from deletion precisely so that its outcome can be read.
	if obj.GetDeletionTimestamp() != nil && !slices.Contains(obj.GetFinalizers(), hookFinalizer) {
		return v1alpha1.HealthStatus{Status: v1alpha1.HealthProgressing, Message: "Pending deletion"}, true
	}
	result := r.judge(obj)
	return v1alpha1.HealthStatus{Status: v1alpha1.HealthStatusCode(result.Status), Message: result.Message}, result.Status != ""
}

// Has reports whether a kind has a rule of its own, as against the general reading of a status.
func (r *Rules) Has(kind schema.GroupKind) bool {
	return builtIn[kind] != nil || r.scripts.find(kind) != nil || !r.catalog.find(kind).isGeneral()
}

func (r *Rules) judge(obj *unstructured.Unstructured) verdict {
	kind := obj.GroupVersionKind().GroupKind()
	if script := r.scripts.find(kind); script != nil {
		return script.run(obj.Object, r.pool)
	}
	if rule, ok := builtIn[kind]; ok {
		return rule(obj.Object)
	}
	// Nothing says that a controller will ever write a status, so an object without one must hold up no wave.
	if status, _ := obj.Object["status"].(map[string]any); len(status) > 0 && strings.Contains(kind.Group, ".") {
		return r.catalog.find(kind).judge(obj.Object)
	}
	return verdict{}
}

var builtIn = map[schema.GroupKind]func(fields) verdict{
	{Group: "apps", Kind: "Deployment"}:                               deployment,
	{Group: "apps", Kind: "StatefulSet"}:                              statefulSet,
	{Group: "apps", Kind: "DaemonSet"}:                                daemonSet,
	{Group: "apps", Kind: "ReplicaSet"}:                               replicaSet,
	{Group: "batch", Kind: "Job"}:                                     job,
	{Group: "batch", Kind: "CronJob"}:                                 cronJob,
	{Kind: "Pod"}:                                                     pod,
	{Kind: "Service"}:                                                 service,
	{Kind: "PersistentVolumeClaim"}:                                   volumeClaim,
	{Group: "networking.k8s.io", Kind: "Ingress"}:                     loadBalancer,
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}:           autoscaler,
	{Group: "policy", Kind: "PodDisruptionBudget"}:                    disruptionBudget,
	{Group: "apiregistration.k8s.io", Kind: "APIService"}:             apiService,
	{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}: definition,
	{Group: "argoproj.io", Kind: "Workflow"}:                          workflow,
	{Group: "argoproj.io", Kind: "Rollout"}:                           rollout,
	{Group: "argoproj.io", Kind: "AnalysisRun"}:                       analysis,
	{Group: "argoproj.io", Kind: "Experiment"}:                        analysis,
	{Group: "apps.openshift.io", Kind: "DeploymentConfig"}:            deploymentConfig,
	{Group: "eno.azure.io", Kind: "Composition"}:                      composition,
	{Group: "eno.azure.io", Kind: "Symphony"}:                         symphony,
}
