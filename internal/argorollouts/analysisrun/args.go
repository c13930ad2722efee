package analysisrun

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// mergeArgs gives the templates' arguments the caller's values. Values that no template declares are dropped.
func mergeArgs(declared, given []v1alpha1.Argument) ([]v1alpha1.Argument, error) {
	var args []v1alpha1.Argument
	index := map[string]int{}
	for _, arg := range declared {
		i, known := index[arg.Name]
		switch {
		case !known:
			index[arg.Name] = len(args)
			args = append(args, arg)
		case conflict(args[i], arg):
			return nil, invalid("argument '%s' has different values in two templates", arg.Name)
		case args[i].Value == nil && (arg.Value != nil || arg.ValueFrom != nil):
			args[i] = arg
		}
	}
	for _, arg := range given {
		switch i, known := index[arg.Name]; {
		case known && arg.Value != nil:
			args[i].Value = arg.Value
		case known && arg.ValueFrom != nil:
			args[i].ValueFrom = arg.ValueFrom
		}
	}
	for _, arg := range args {
		if arg.Value == nil && arg.ValueFrom == nil {
			return nil, invalid("args.%s was not resolved", arg.Name)
		}
	}
	return args, nil
}

// conflict reports two declarations of which one would change what the other's template measures.
func conflict(a, b v1alpha1.Argument) bool {
	source := func(arg v1alpha1.Argument) string {
		switch {
		case arg.ValueFrom != nil && arg.ValueFrom.SecretKeyRef != nil:
			return "secret " + arg.ValueFrom.SecretKeyRef.Name + "/" + arg.ValueFrom.SecretKeyRef.Key
		case arg.Value != nil:
			return "value " + *arg.Value
		}
		return ""
	}
	return source(a) != "" && source(b) != "" && source(a) != source(b)
}

// RolloutArgs works out the values of the arguments that a Rollout passes to its analyses.
func RolloutArgs(ro *v1alpha1.Rollout, args []v1alpha1.AnalysisRunArgument, stableHash, latestHash string) ([]v1alpha1.Argument, error) {
	var out []v1alpha1.Argument
	for _, arg := range args {
		value := arg.Value
		switch from := arg.ValueFrom; {
		case from == nil:
		case from.PodTemplateHashValue != nil && *from.PodTemplateHashValue == v1alpha1.Stable:
			value = stableHash
		case from.PodTemplateHashValue != nil && *from.PodTemplateHashValue == v1alpha1.Latest:
			value = latestHash
		case from.PodTemplateHashValue != nil:
			return nil, invalid("args.%s: podTemplateHashValue %q is neither Stable nor Latest", arg.Name, *from.PodTemplateHashValue)
		case from.FieldRef != nil:
			var err error
			if value, err = fieldValue(ro, from.FieldRef.FieldPath); err != nil {
				return nil, invalid("args.%s: fieldPath %q %w", arg.Name, from.FieldRef.FieldPath, err)
			}
		}
		out = append(out, v1alpha1.Argument{Name: arg.Name, Value: &value})
	}
	return out, nil
}

// pathSegment is a quoted key, which may hold dots, or a plain key or index.
var pathSegment = regexp.MustCompile(`\['([^']*)'\]|([^.\[\]]+)`)

func fieldValue(ro *v1alpha1.Rollout, path string) (string, error) {
	value, err := lookUp(ro, path)
	if err != nil {
		return "", err
	}
	switch value.(type) {
	case nil:
		return absentValue(ro, path)
	case map[string]any, []any:
		return "", fmt.Errorf("is not a single value in the Rollout %s", ro.Name)
	}
	return fmt.Sprint(value), nil
}

func absentValue(ro *v1alpha1.Rollout, path string) (string, error) {
	// As in the downward API, a label or annotation that is absent reads as empty.
	if strings.HasPrefix(path, "metadata.labels['") || strings.HasPrefix(path, "metadata.annotations['") {
		return "", nil
	}
	// A status leaves out what is zero, and a release that has begun must not hang on that.
	promised, err := lookUp(inRelease(ro), path)
	switch promised.(type) {
	case string:
		return "", nil
	case int64:
		return "0", nil
	}
	return "", cmp.Or(err, fmt.Errorf("is not in the Rollout %s, and no release fills it in", ro.Name))
}

func lookUp(ro *v1alpha1.Rollout, path string) (any, error) {
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(ro)
	var value any = object
	for _, match := range pathSegment.FindAllStringSubmatch(path, -1) {
		value = child(value, match[1]+match[2])
	}
	return value, err
}

func child(value any, key string) any {
	switch value := value.(type) {
	case map[string]any:
		return value[key]
	case []any:
		if i, err := strconv.Atoi(key); err == nil && i >= 0 && i < len(value) {
			return value[i]
		}
	}
	return nil
}
