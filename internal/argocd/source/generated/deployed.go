package generated

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// query is the Name of a render.Deployed question. It asks for the generated fields alone, so that no other change
// of a live object has the chart rendered again.
type query struct {
	// Prefix is how the object's name begins, where the rest is generated.
	Prefix string `json:"prefix,omitempty"`
	Paths  []path `json:"paths"`
}

// liveFields is the answer for one object.
type liveFields struct {
	Name    string   `json:"name"`
	Release string   `json:"release"`
	Recipes []string `json:"recipes"`
	Values  []any    `json:"values"`
}

// Deployed answers a render.Deployed question from the objects that it names. With no object, the answer is empty.
func Deployed(question render.Question, objects []*unstructured.Unstructured) ([]byte, error) {
	var q query
	if err := json.Unmarshal([]byte(question.Name), &q); err != nil {
		return nil, err
	}
	var answer []liveFields
	for _, o := range objects {
		if strings.HasPrefix(o.GetName(), q.Prefix) {
			release, recipes, _ := strings.Cut(o.GetAnnotations()[v1alpha1.AnnotationGeneratedFor], " ")
			fields := liveFields{Name: o.GetName(), Release: release, Recipes: strings.Fields(recipes)}
			for _, p := range q.Paths {
				fields.Values = append(fields.Values, p.get(o.Object))
			}
			answer = append(answer, fields)
		}
	}
	if len(answer) == 0 {
		return nil, nil
	}
	slices.SortFunc(answer, func(a, b liveFields) int { return strings.Compare(b.Name, a.Name) }) // times in names: the latest first
	return json.Marshal(answer)
}

// OnceSynced returns what Deployed will answer after a render's objects have been applied.
func OnceSynced(question render.Question, rendered [][]byte) []byte {
	wanted := question.Object
	var objects []*unstructured.Unstructured
	for _, text := range rendered {
		o := object{json: text}
		if !bytes.Contains(text, []byte(`"kind":"`+wanted.Kind+`"`)) || !bytes.Contains(text, []byte(`"name":"`+wanted.Name)) {
			continue
		}
		if h := o.head(); h.APIVersion == wanted.APIVersion && h.Kind == wanted.Kind && h.Namespace == wanted.Namespace && (wanted.Name == "" || h.Name == wanted.Name) {
			objects = append(objects, &unstructured.Unstructured{Object: o.content()})
		}
	}
	answer, _ := Deployed(question, objects) // it has been asked before
	return answer
}

func askDeployed(ask render.Ask, wanted render.Object, q query) (found []liveFields, _ error) {
	encoded, err := json.Marshal(q)
	if err != nil {
		return nil, err
	}
	wanted.Rendered = true
	answer := ask(render.Question{Op: render.Deployed, Object: wanted, Name: string(encoded)})
	if answer.Err != "" {
		return nil, errors.New(answer.Err)
	}
	if len(answer.Data) > 0 {
		err = json.Unmarshal(answer.Data, &found)
	}
	return found, err
}
