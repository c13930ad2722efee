package webhook

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
)

// Path is where Argo CD receives pushes too, so that hooks need only a new host.
const Path = "/api/webhook"

const (
	maxBodyBytes = 25 << 20 // GitHub sends no more
	maxReading   = 4        // bodies held in memory at once, before their signature is known
)

// Handler checks and parses push events.
type Handler struct {
	// Secret returns a key of argocd-secret, or "".
	Secret  func(ctx context.Context, key string) (string, error)
	Publish func(context.Context, Push) error
	reading chan struct{}
}

// Routes returns the server's handler.
func (h Handler) Routes() http.Handler {
	h.reading = make(chan struct{}, maxReading)
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+Path, func(w http.ResponseWriter, r *http.Request) {
		if status, err := h.receive(r); err != nil {
			http.Error(w, err.Error(), status)
		} else {
			w.WriteHeader(status)
		}
	})
	return http.MaxBytesHandler(routes, maxBodyBytes)
}

// provider is how one Git host names its events and proves that it knows the secret.
type provider struct {
	secretKey string
	isPush    bool
	proof     string
	expected  func(secret string, body []byte) string
}

func providerOf(header http.Header) (provider, bool) {
	if event := header.Get("X-GitHub-Event"); event != "" {
		return provider{"webhook.github.secret", event == "push", header.Get("X-Hub-Signature-256"), gitHubSignature}, true
	}
	event := header.Get("X-Gitlab-Event")
	isPush := event == "Push Hook" || event == "Tag Push Hook"
	return provider{"webhook.gitlab.secret", isPush, header.Get("X-Gitlab-Token"), func(secret string, _ []byte) string { return secret }}, event != ""
}

func gitHubSignature(secret string, body []byte) string {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write(body)
	return fmt.Sprintf("sha256=%x", mac.Sum(nil))
}

func (h Handler) receive(r *http.Request) (status int, _ error) {
	from, ok := providerOf(r.Header)
	if !ok {
		return http.StatusBadRequest, errors.New("only events of GitHub and GitLab are supported")
	}
	secret, err := h.Secret(r.Context(), from.secretKey)
	if err != nil {
		return http.StatusServiceUnavailable, fmt.Errorf("%s cannot be read: see the replica's log", from.secretKey)
	}
	if secret == "" {
		return http.StatusForbidden, fmt.Errorf("set %s in argocd-secret, and give the hook the same secret", from.secretKey)
	}
	select {
	case h.reading <- struct{}{}:
		defer func() { <-h.reading }()
	case <-r.Context().Done():
		return http.StatusServiceUnavailable, r.Context().Err()
	}
	body, err := io.ReadAll(r.Body)
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge, fmt.Errorf("the body is larger than %d MiB", maxBodyBytes>>20)
	}
	if err != nil {
		return http.StatusBadRequest, err
	}
	if !hmac.Equal([]byte(from.proof), []byte(from.expected(secret, body))) {
		return http.StatusUnauthorized, fmt.Errorf("the request does not prove that it knows %s", from.secretKey)
	}
	if !from.isPush {
		return http.StatusNoContent, nil
	}
	return h.accept(r.Context(), body)
}

func (h Handler) accept(ctx context.Context, body []byte) (status int, _ error) {
	if encoded, isForm := strings.CutPrefix(string(body), "payload="); isForm { // GitHub's default content type
		decoded, _ := url.QueryUnescape(encoded) // what is left of a malformed one does not parse
		body = []byte(decoded)
	}
	push, err := parsePush(body)
	if err != nil {
		return http.StatusBadRequest, err
	}
	if err := h.Publish(ctx, push); err != nil {
		return http.StatusServiceUnavailable, fmt.Errorf("passing the push on to the replicas: %w", err)
	}
	return http.StatusOK, nil
}
