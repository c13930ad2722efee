// Package health judges whether a deployed object works: by a user's Lua script, a built-in rule, or the standard
// conditions, in that order.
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

const hookFinalizer = "argocd.argoproj.io/hook-finalizer"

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
	pool    *confine.Pool
}

// NewRules takes Lua scripts from the data of argocd-cm and from a folder laid out as <group>/<Kind>/health.lua.
// Either may be empty. Scripts are read and compiled at their first use.
func NewRules(config map[string]string, folder string) *Rules {
	return &Rules{scripts: newScripts(config, folder)}
}

// Confine has Lua scripts run by a pool, and not in this process. It must come before the rules are used.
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

// Has reports whether a kind has a rule of its own, as against the standard conditions.
func (r *Rules) Has(kind schema.GroupKind) bool {
	return builtIn[kind] != nil || r.scripts.find(kind) != nil
}

func (r *Rules) judge(obj *unstructured.Unstructured) verdict {
	kind := obj.GroupVersionKind().GroupKind()
	if script := r.scripts.find(kind); script != nil {
		return script.run(obj.Object, r.pool)
	}
	if rule, ok := builtIn[kind]; ok {
		return rule(obj.Object)
	}
	if strings.Contains(kind.Group, ".") {
		return standardConditions(obj.Object)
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

// standardConditions reads Stalled, Reconciling and Ready. An object with none of them has no rule.
func standardConditions(o fields) verdict {
	stalled, reconciling, ready := o.condition("Stalled"), o.condition("Reconciling"), o.condition("Ready")
	stale := func(part fields) bool {
		return part.has("observedGeneration") && part.number("observedGeneration") < o.number("metadata.generation")
	}
	status, _ := o["status"].(map[string]any)
	switch {
	case stalled == nil && reconciling == nil && ready == nil:
		return verdict{}
	case stale(status) || stale(ready):
		return unobserved
	case stalled.is("True"):
		return stalled.as(Degraded)
	case reconciling.is("True"):
		return reconciling.as(Progressing)
	case ready != nil && !ready.is("True"):
		return ready.as(Progressing)
	}
	return ready.as(Healthy)
}
