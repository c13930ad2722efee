package inspect

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	enov1 "github.com/flotilla-dev/flotilla/api/compositions/v1"
	"github.com/flotilla-dev/flotilla/internal/eno"
)

// resourceSlice looks at what a synthesizer has put out, since nothing in its spec tells what it uses.
func resourceSlice(_ context.Context, obj *unstructured.Unstructured) (problems []string, _ error) {
	var slice enov1.ResourceSlice
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(obj.Object, &slice); err != nil {
		return messages(err), nil
	}
	for i, stored := range slice.Spec.Resources {
		var output unstructured.Unstructured
		if stored.Deleted {
			continue
		}
		// The decoder's error would quote the manifest, which may be a Secret's.
		if output.UnmarshalJSON([]byte(stored.Manifest)) != nil {
			problems = append(problems, fmt.Sprintf("spec.resources[%d]: not a Kubernetes object", i))
		} else if err := eno.CheckOutput(&output); err != nil {
			problems = append(problems, fmt.Sprintf("%s %s: %v", output.GetKind(), output.GetName(), err))
		}
	}
	return problems, nil
}
