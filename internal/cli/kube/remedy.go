package kube

import (
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"
)

// WithRemedy adds what to do about a kind of ours that the cluster lacks.
func WithRemedy(err error) error {
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w; install the CRDs with `flotilla crds | kubectl apply --server-side -f -`", err)
	}
	return err
}
