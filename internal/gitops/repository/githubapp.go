package repository

import (
	"cmp"
	"context"
	"crypto"
	"crypto/rsa"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"k8s.io/client-go/util/keyutil"
)

// tokenReuse is well within the hour that an installation token lasts.
const tokenReuse = 45 * time.Minute

type gitHubApp struct{ id, installation, key, api string }

// gitAuthorization is the header for a Git server, for which a GitHub App's key is first exchanged.
func (r *remote) gitAuthorization(ctx context.Context) (string, error) {
	if r.app.key == "" {
		return r.authorization(), nil
	}
	token, err := r.appToken.get(ctx, freshness{success: time.Now().Add(-tokenReuse), timeout: 30 * time.Second}, r.newAppToken)
	if err != nil {
		return "", fmt.Errorf("GitHub App %s: %w", r.app.id, err)
	}
	return basic("x-access-token", token), nil
}

func (r *remote) newAppToken(ctx context.Context) (string, error) {
	installation := r.app.installation
	if installation == "" || installation == "0" {
		found, err := r.askGitHub(ctx, http.MethodGet, "/repos"+strings.TrimSuffix(r.address.EscapedPath(), ".git")+"/installation")
		if err != nil {
			return "", fmt.Errorf("finding its installation: %w", err)
		}
		installation = strconv.FormatInt(found.ID, 10)
	}
	answer, err := r.askGitHub(ctx, http.MethodPost, "/app/installations/"+url.PathEscape(installation)+"/access_tokens")
	return answer.Token, err
}

type gitHubAnswer struct {
	ID    int64  `json:"id"`
	Token string `json:"token"`
}

func (r *remote) askGitHub(ctx context.Context, method, path string) (answer gitHubAnswer, _ error) {
	assertion, err := r.app.assertion(time.Now())
	if err != nil {
		return answer, err
	}
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(cmp.Or(r.app.api, "https://api.github.com"), "/")+path, nil)
	if err != nil {
		return answer, err
	}
	request.Header.Set("Accept", "application/vnd.github+json")
	response, err := r.send(request, "Bearer "+assertion)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(io.LimitReader(response.Body, maxFileBytes)).Decode(&answer)
	return answer, err
}

// assertion is the signed JSON Web Token by which an App names itself. It is backdated against clock drift.
func (a gitHubApp) assertion(now time.Time) (string, error) {
	parsed, _ := keyutil.ParsePrivateKeyPEM([]byte(a.key))
	key, ok := parsed.(*rsa.PrivateKey)
	if !ok {
		return "", errors.New("githubAppPrivateKey is not an RSA key in PEM form")
	}
	encode := base64.RawURLEncoding.EncodeToString
	claims := fmt.Appendf(nil, `{"iss":%q,"iat":%d,"exp":%d}`, a.id, now.Unix()-60, now.Unix()+300)
	unsigned := encode([]byte(`{"alg":"RS256","typ":"JWT"}`)) + "." + encode(claims)
	digest := sha256.Sum256([]byte(unsigned))
	signature, err := rsa.SignPKCS1v15(nil, key, crypto.SHA256, digest[:])
	return unsigned + "." + encode(signature), err
}
