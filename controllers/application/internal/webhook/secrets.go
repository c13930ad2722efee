package webhook

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
)

const (
	settingsSecret = "argocd-secret"
	// secretLife keeps strangers' requests from becoming requests to the API server.
	secretLife = time.Second
)

// Secrets reads the webhook secrets of the control namespace.
type Secrets struct {
	client coreclient.SecretInterface
	mu     sync.Mutex
	read   map[string]reading
}

type reading struct {
	value string
	err   error
	at    time.Time
}

// NewSecrets returns a Secrets that has read nothing yet.
func NewSecrets(client coreclient.SecretInterface) *Secrets {
	return &Secrets{client: client, read: map[string]reading{}}
}

// Get returns a key of argocd-secret, or "".
func (s *Secrets) Get(ctx context.Context, key string) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.read[key].at) > secretLife {
		// A caller that hangs up must not leave its error to the others.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
		defer cancel()
		value, err := s.resolve(ctx, key)
		s.read[key] = reading{value, err, time.Now()}
	}
	return s.read[key].value, s.read[key].err
}

// resolve follows a value of the form $secret:key to another Secret.
func (s *Secrets) resolve(ctx context.Context, key string) (string, error) {
	secret, err := s.client.Get(ctx, settingsSecret, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	value := strings.TrimSpace(string(secret.Data[key]))
	name, otherKey, isPair := strings.Cut(strings.TrimPrefix(value, "$"), ":")
	if !isPair || !strings.HasPrefix(value, "$") {
		return value, nil
	}
	if secret, err = s.client.Get(ctx, name, metav1.GetOptions{}); err != nil {
		// The value may be a secret that only looks like a reference, so the name stays out of the message.
		return "", fmt.Errorf("the Secret that %s refers to cannot be read: %s", key, apierrors.ReasonForError(err))
	}
	return strings.TrimSpace(string(secret.Data[otherKey])), nil
}
