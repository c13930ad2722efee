package generated

import (
	"cmp"
	"encoding/base64"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// lookups is Helm's lookup function, for the objects that the replica is willing to show.
type lookups struct {
	ask       render.Ask
	namespace string
	rendered  []object
	// found holds what has been looked up with success, and hidden what must no longer be.
	found, hidden []render.Object
	secrets       []string
}

func (l *lookups) lookup(wanted render.Object) (map[string]any, error) {
	if slices.Contains(l.hidden, wanted) {
		return map[string]any{}, nil
	}
	asked := wanted
	asked.Rendered = l.among(l.rendered, wanted)
	answer := l.ask(render.Question{Op: render.Lookup, Object: asked})
	if answer.Err != "" {
		return nil, errors.New(answer.Err)
	}
	var items []any
	if err := json.Unmarshal(answer.Data, &items); err != nil || len(items) == 0 {
		return map[string]any{}, err
	}
	if !slices.Contains(l.found, wanted) {
		l.found = append(l.found, wanted)
		l.noteSecrets(wanted, items)
	}
	if object, ok := items[0].(map[string]any); ok && wanted.Name != "" {
		return object, nil
	}
	return map[string]any{"apiVersion": wanted.APIVersion, "kind": wanted.Kind + "List", "metadata": map[string]any{}, "items": items}, nil
}

func (l *lookups) findsAny(all []render.Object) (bool, error) {
	for _, wanted := range all {
		if found, err := l.lookup(wanted); err != nil || len(found) > 0 {
			return err == nil, err
		}
	}
	return false, nil
}

func (l *lookups) among(objects []object, wanted render.Object) bool {
	for i := range objects {
		if l.matches(wanted, objects[i].head().Object) {
			return true
		}
	}
	return false
}

func (l *lookups) matches(wanted, o render.Object) bool {
	return group(wanted.APIVersion) == group(o.APIVersion) && wanted.Kind == o.Kind &&
		(wanted.Name == "" || wanted.Name == o.Name && cmp.Or(wanted.Namespace, l.namespace) == cmp.Or(o.Namespace, l.namespace))
}

func group(apiVersion string) string { return apiVersion[:strings.LastIndex(apiVersion, "/")+1] }

// hide hides the vanished objects themselves or, failing that, all that was found. It reports whether there was any.
func (l *lookups) hide(vanished []object) bool {
	visible := slices.DeleteFunc(slices.Clone(l.found), func(o render.Object) bool { return slices.Contains(l.hidden, o) })
	if own := slices.DeleteFunc(slices.Clone(visible), func(o render.Object) bool { return !l.among(vanished, o) }); len(own) > 0 {
		visible = own
	}
	l.hidden = append(l.hidden, visible...)
	return len(visible) > 0
}

func (l *lookups) foundByName(o render.Object) bool {
	return slices.ContainsFunc(l.found, func(found render.Object) bool { return found.Name != "" && l.matches(found, o) })
}

func (l *lookups) hides(o render.Object) bool {
	return slices.ContainsFunc(l.hidden, func(hidden render.Object) bool { return l.matches(hidden, o) })
}

func (l *lookups) noteSecrets(kind render.Object, items []any) {
	for _, item := range items {
		if object, ok := item.(map[string]any); ok && isSecret(kind) {
			data, _, _ := unstructured.NestedStringMap(object, "data")
			for _, value := range data {
				decoded, _ := base64.StdEncoding.DecodeString(value) // the API server has encoded it
				l.secrets = append(l.secrets, string(decoded))
			}
		}
	}
}

// conceal takes the values of Secrets out of a template's error, which goes into the Application's status.
func (l *lookups) conceal(err error, draws []draw) error {
	secrets := slices.Clone(l.secrets)
	for _, d := range draws {
		secrets = append(secrets, d.value)
	}
	slices.SortFunc(secrets, func(a, b string) int { return len(b) - len(a) })
	message := err.Error()
	for _, secret := range secrets {
		if secret = strings.TrimSpace(secret); len(secret) >= 4 {
			message = strings.NewReplacer(base64.StdEncoding.EncodeToString([]byte(secret)), "***", secret, "***").Replace(message)
		}
	}
	return errors.New(message)
}
