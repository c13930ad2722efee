package analysisrun

import (
	"context"
	"testing"

	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/flotilla-dev/flotilla/api/rollouts/v1alpha1"
)

func TestATemplateThatCannotBeDecodedIsInvalid(t *testing.T) {
	templates := Templates{Namespaced: func(context.Context, client.ObjectKey) (*v1alpha1.AnalysisTemplate, error) {
		return nil, json.Unmarshal([]byte(`{"spec": {"metrics": [{"count": 3000000000}]}}`), &v1alpha1.AnalysisTemplate{})
	}}
	if _, err := templates.Spec(t.Context(), "shop", Request{Templates: []v1alpha1.AnalysisTemplateRef{{TemplateName: "check"}}}); !IsInvalid(err) {
		t.Errorf("it is tried again for ever: %v", err)
	}
}
