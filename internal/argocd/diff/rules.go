package diff

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/argocd/settings"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// Rules say which differences count for one Application.
type Rules struct {
	options settings.CompareOptions
	ignore  []rule
	pool    Pool
}

type rule struct {
	v1alpha1.ResourceIgnoreDifferences
	selectors []selector
}

// NewRules joins an Application's ignoreDifferences with those of the settings.
func NewRules(s *settings.Settings, own []v1alpha1.ResourceIgnoreDifferences) (*Rules, error) {
	r := &Rules{options: s.Compare}
	for _, spec := range slices.Concat(own, s.IgnoreDifferences) {
		compiled := rule{ResourceIgnoreDifferences: spec}
		for _, pointer := range spec.JSONPointers {
			if !strings.HasPrefix(pointer, "/") {
				return nil, fmt.Errorf("ignoreDifferences: the JSON pointer %q does not start with /", pointer)
			}
			compiled.selectors = append(compiled.selectors, byPointer(pointer))
		}
		for _, expression := range spec.JQPathExpressions {
			find, err := r.byQuery(expression)
			if err != nil {
				return nil, fmt.Errorf("ignoreDifferences: jq expression %q: %w", expression, err)
			}
			compiled.selectors = append(compiled.selectors, find)
		}
		r.ignore = append(r.ignore, compiled)
	}
	return r, nil
}

func (r *Rules) selectors(desired, live *unstructured.Unstructured) []selector {
	key := apply.KeyOf(desired)
	var selectors []selector
	for _, rule := range r.ignore {
		if !argocd.MatchGlob(rule.Group, key.Group) || !argocd.MatchGlob(rule.Kind, key.Kind) ||
			(rule.Name != "" && rule.Name != key.Name) || (rule.Namespace != "" && rule.Namespace != key.Namespace) {
			continue
		}
		selectors = append(selectors, rule.selectors...)
		if len(rule.ManagedFieldsManagers) > 0 {
			selectors = append(selectors, byManagers(live, rule.ManagedFieldsManagers))
		}
	}
	return selectors
}

func byPointer(pointer string) selector {
	tokens := strings.Split(pointer, "/")[1:]
	for i, token := range tokens {
		tokens[i] = strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")
	}
	return func(obj map[string]any) ([][]any, error) {
		var value any = obj
		var place []any
		for _, token := range tokens {
			items, _ := value.([]any)
			if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(items) {
				value, place = items[i], append(place, i)
				continue
			}
			fields, _ := value.(map[string]any)
			value, place = fields[token], append(place, token)
		}
		return [][]any{place}, nil
	}
}

// byManagers selects the fields that the managers own in live.
func byManagers(live *unstructured.Unstructured, managers []string) selector {
	return func(obj map[string]any) (places [][]any, _ error) {
		owned, err := apply.FieldsOf(live, func(owner apply.Owner) bool { return slices.Contains(managers, owner.Manager) })
		if err != nil {
			return nil, err
		}
		owned.Leaves().Iterate(func(p fieldpath.Path) {
			if place, ok := resolve(obj, p); ok {
				places = append(places, place)
			}
		})
		return places, nil
	}
}

func resolve(value any, p fieldpath.Path) (place []any, ok bool) {
	for _, element := range p {
		if element.FieldName != nil {
			fields, _ := value.(map[string]any)
			value, place = fields[*element.FieldName], append(place, *element.FieldName)
			continue
		}
		items, _ := value.([]any)
		i := apply.IndexOf(element, items)
		if i < 0 {
			return nil, false
		}
		value, place = items[i], append(place, i)
	}
	return place, true
}
