package traffic

import (
	"encoding/json"
	"slices"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

// useAnnotation is the port of a backend that stands for the action of its name.
const useAnnotation = "use-annotation"

func releaseALB(ingress *networkingv1.Ingress, holder string) error {
	owners := annotationOwners{}
	if err := readAnnotation(ingress, v1alpha1.AnnotationManagedALB, owners); err != nil || owners[holder] == nil {
		return err
	}
	releaseActions(ingress, owners[holder])
	delete(owners, holder)
	return writeAnnotation(ingress, v1alpha1.AnnotationManagedALB, owners)
}

// releaseActions removes header routes. An action that a path still needs stays, and leads to the stable Service alone.
func releaseActions(ingress *networkingv1.Ingress, keys []string) {
	for _, key := range keys {
		if prefix, route, ok := strings.Cut(key, "/conditions."); ok {
			delete(ingress.Annotations, key)
			delete(ingress.Annotations, prefix+"/actions."+route)
			removePaths(ingress, route)
		}
	}
	for _, key := range keys {
		_, name, _ := strings.Cut(key, "/actions.")
		action, ours := parseAction(ingress.Annotations[key])
		switch targets := action.ForwardConfig.TargetGroups; {
		case !ours || len(targets) < 2:
		case needsAction(ingress, name):
			stable := targets[len(targets)-1]
			stable.Weight = 100
			action.ForwardConfig.TargetGroups = []albTarget{stable}
			text, _ := json.Marshal(action) // it has just been decoded
			ingress.Annotations[key] = string(text)
		default:
			delete(ingress.Annotations, key)
		}
	}
}

// parseAction reports whether an action is as a Rollout writes it, with the stable Service last, and not the user's by now.
func parseAction(text string) (action albAction, ours bool) {
	if json.Unmarshal([]byte(text), &action) != nil {
		return action, false
	}
	again, err := json.Marshal(action)
	return action, err == nil && string(again) == text
}

func removePaths(ingress *networkingv1.Ingress, action string) {
	for i, rule := range ingress.Spec.Rules {
		if !leadsTo(rule, action) {
			continue
		}
		rule.HTTP.Paths = slices.DeleteFunc(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool { return isAction(&path.Backend, action) })
		if len(rule.HTTP.Paths) == 0 {
			ingress.Spec.Rules[i].HTTP = nil
		}
	}
}

func needsAction(ingress *networkingv1.Ingress, action string) bool {
	return isAction(ingress.Spec.DefaultBackend, action) || slices.ContainsFunc(ingress.Spec.Rules, func(rule networkingv1.IngressRule) bool {
		return rule.HTTP != nil && slices.ContainsFunc(rule.HTTP.Paths, func(path networkingv1.HTTPIngressPath) bool { return isAction(&path.Backend, action) })
	})
}

func isAction(backend *networkingv1.IngressBackend, action string) bool {
	return backend != nil && backend.Service != nil && backend.Service.Name == action && backend.Service.Port.Name == useAnnotation
}
