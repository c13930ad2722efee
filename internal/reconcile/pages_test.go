package reconcile

import (
	"context"
	"errors"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// server maps a token to the next one, and fails for others.
type server struct {
	client.Reader
	next map[string]string
}

func (s server) List(_ context.Context, list client.ObjectList, opts ...client.ListOption) error {
	next, ok := s.next[new(client.ListOptions).ApplyOptions(opts).Continue]
	if !ok {
		return errors.New("expired")
	}
	list.SetContinue(next)
	return nil
}

func TestPagesEndWithTheLastOrAnError(t *testing.T) {
	for want, next := range map[string]map[string]string{
		"[]":            {"": ""},
		"[a] [b] []":    {"": "a", "a": "b", "b": ""},
		"[a] [expired]": {"": "a"},
	} {
		var got []string
		for page, err := range Pages(t.Context(), server{next: next}, &metav1.PartialObjectMetadataList{}) {
			text := page.Continue
			if err != nil {
				text = err.Error()
			}
			got = append(got, "["+text+"]")
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
