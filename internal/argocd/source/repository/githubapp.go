package repository

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/bradleyfalzon/ghinstallation/v2"
)

// installationReuse is how long an App that has been installed anew may go unnoticed.
const installationReuse = 45 * time.Minute

type gitHubApp struct {
	id, installation, key, api string
	// repository is the URL whose installation counts, where the Secret names none.
	repository string
}

// gitAuthorization is the header for a Git server, for which a GitHub App's key is first exchanged.
func (r *remote) gitAuthorization(ctx context.Context) (string, error) {
	if r.app.key == "" {
		return r.authorization(), nil
	}
	token, err := r.appToken(ctx)
	if refused, ok := errors.AsType[*ghinstallation.HTTPError](err); ok && refused.Response != nil {
		_ = refused.Response.Body.Close()
		err = statusError(refused.Response.StatusCode)
	}
	if err != nil {
		return "", fmt.Errorf("GitHub App %s: %w", r.app.id, err)
	}
	return basic("x-access-token", token), nil
}

func (r *remote) appToken(ctx context.Context) (string, error) {
	fresh := freshness{success: time.Now().Add(-installationReuse), timeout: 30 * time.Second, tasks: &r.store.attempts}
	installation, err := r.installation.get(ctx, fresh, r.newInstallation)
	if err != nil {
		return "", err
	}
	return installation.Token(ctx)
}

func (r *remote) newInstallation(ctx context.Context) (*ghinstallation.Transport, error) {
	id, idErr := strconv.ParseInt(r.app.id, 10, 64)
	installation, installationErr := strconv.ParseInt(cmp.Or(r.app.installation, "0"), 10, 64)
	if idErr != nil || installationErr != nil {
		return nil, errors.New("githubAppID and githubAppInstallationID must be numbers")
	}
	app, err := ghinstallation.NewAppsTransport(r.http.Transport, id, []byte(r.app.key))
	if err != nil {
		return nil, errors.New("githubAppPrivateKey is not an RSA key in PEM form")
	}
	app.BaseURL = strings.TrimSuffix(cmp.Or(r.app.api, app.BaseURL), "/")
	if installation == 0 {
		if installation, err = findInstallation(ctx, app, r.app.repository); err != nil {
			return nil, fmt.Errorf("finding its installation: %w", err)
		}
	}
	return ghinstallation.NewFromAppsTransport(app, installation), nil
}

func findInstallation(ctx context.Context, app *ghinstallation.AppsTransport, repository string) (int64, error) {
	address, err := parseURL(repository)
	if err != nil {
		return 0, err
	}
	name := strings.TrimSuffix(strings.Trim(address.EscapedPath(), "/"), ".git")
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, app.BaseURL+"/repos/"+name+"/installation", nil)
	if err != nil {
		return 0, err
	}
	// The transport signs every request, so a redirect, as for a renamed repository, must stay on the server.
	response, err := send(&http.Client{Transport: app, CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects || !sameServer(request.URL, next.URL) {
			return http.ErrUseLastResponse
		}
		return nil
	}}, request, "")
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var found struct {
		ID int64 `json:"id"`
	}
	err = json.NewDecoder(io.LimitReader(response.Body, unreservedBytes)).Decode(&found)
	return found.ID, err
}
