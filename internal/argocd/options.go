package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Options is a list of Key=value switches. The first with a key decides.
type Options []string

// Split reads a comma-separated list.
func Split(text string) Options {
	var options Options
	for option := range strings.SplitSeq(text, ",") {
		if option = strings.TrimSpace(option); option != "" {
			options = append(options, option)
		}
	}
	return options
}

// Value returns the value of key, or "".
func (o Options) Value(key string) string {
	for _, option := range o {
		if k, value, _ := strings.Cut(option, "="); k == key {
			return value
		}
	}
	return ""
}

// On reports whether key is "true".
func (o Options) On(key string) bool { return o.Value(key) == "true" }

// Off reports whether key is "false".
func (o Options) Off(key string) bool { return o.Value(key) == "false" }

// For returns the sync options in force for obj: its own, then these.
func (o Options) For(obj *unstructured.Unstructured) Options {
	return append(Split(apply.Annotation(obj, v1alpha1.AnnotationSyncOptions)), o...)
}

// Check names the first sync option with a value that it cannot have: a misspelt Prune=false must not prune.
func (o Options) Check() error {
	for _, option := range o {
		key, value, _ := strings.Cut(option, "=")
		if allowed := allowedValues(key); allowed != nil && !slices.Contains(allowed, value) {
			return fmt.Errorf("sync option %q: %s must be one of %s", option, key, strings.Join(allowed, ", "))
		}
	}
	return nil
}

// Unknown returns the sync options whose keys mean nothing.
func (o Options) Unknown() []string {
	return slices.DeleteFunc(slices.Clone(o), func(option string) bool {
		key, _, _ := strings.Cut(option, "=")
		return allowedValues(key) != nil
	})
}

func allowedValues(key string) []string {
	switch key {
	case "Prune", "Delete":
		return []string{"true", "false", "confirm"}
	case "PrunePropagationPolicy":
		return []string{"foreground", "background", "orphan"}
	case "PruneLast", "CreateNamespace", "Validate", "SkipDryRunOnMissingResource", "ApplyOutOfSyncOnly", "Replace",
		"Force", "ServerSideApply", "ClientSideApplyMigration", "RespectIgnoreDifferences", "FailOnSharedResource":
		return []string{"true", "false"}
	}
	return nil
}

// Wave returns the sync wave of obj, or else its Helm hook weight.
func Wave(obj *unstructured.Unstructured) int {
	wave, _ := strconv.Atoi(waveText(obj))
	return wave
}

func waveText(obj *unstructured.Unstructured) string {
	return strings.TrimSpace(cmp.Or(apply.Annotation(obj, v1alpha1.AnnotationSyncWave), apply.Annotation(obj, "helm.sh/hook-weight"), "0"))
}

// CheckDirectives names the first directive of obj that cannot be followed.
func CheckDirectives(obj *unstructured.Unstructured) error {
	if _, err := strconv.Atoi(waveText(obj)); err != nil {
		return fmt.Errorf("sync wave %q is not an integer", waveText(obj))
	}
	for _, name := range Split(apply.Annotation(obj, v1alpha1.AnnotationHook)) {
		switch v1alpha1.HookType(name) {
		case v1alpha1.HookPreSync, v1alpha1.HookSync, v1alpha1.HookPostSync, v1alpha1.HookSyncFail,
			v1alpha1.HookSkip, v1alpha1.HookPreDelete, v1alpha1.HookPostDelete:
		default:
			return fmt.Errorf("unknown hook type %q", name)
		}
	}
	return Options(nil).For(obj).Check()
}
