package worker

import (
	"bytes"
	"errors"
	"io"
	"net/http"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// downloader leaves requests to the replica, which checks them against the project.
type downloader struct{ ask render.Ask }

func (d downloader) RoundTrip(request *http.Request) (*http.Response, error) {
	data, err := download(d.ask, request.URL.String())
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(data)), Request: request}, nil
}

func download(ask render.Ask, url string) ([]byte, error) {
	answer := ask(render.Question{Op: render.Download, Name: url})
	if answer.Err != "" {
		return nil, errors.New(answer.Err)
	}
	return answer.Data, nil
}
